/* One machine instruction, and the innermost site that it came from. */
#pragma once

#include "store/tables/site.h"

struct location {
    uint64_t address; /* for a call, the return address less one, which lies inside the call */
    module_id module;
    site_id site; /* 0 until it is named; never 0 in a loaded profile */
    bool is_call;
    bool calls_own_part; /* such as NAME.part.0, so it is no frame of its own */
    text_id callee;      /* of a call that may lead into folded code: a signature, or else a name */
};

TABLE(location, TABLE_NAMES, FIELD_NEAR(address), FIELD_ROW(module, module),
      FIELD_NEAR_ROW(site, site), FIELD_NUMBER(is_call), FIELD_NUMBER(calls_own_part),
      FIELD_TEXT(callee));
