/* One of the functions that share a piece of code, because a linker or a compiler folded them. A
 * location in that code has the function `any`, which stands for all of them. */
#pragma once

#include "store/tables/site.h"

struct folded_function {
    function_id any;
    site_id site;     /* in the one function */
    uint64_t address; /* of the location that the site has the line of, or 0 for all others */
};

TABLE(folded_function, TABLE_FACTS, FIELD_ROW(any, function), FIELD_ROW(site, site),
      FIELD_NEAR(address));
