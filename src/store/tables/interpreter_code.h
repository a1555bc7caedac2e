/* Machine code that belongs to an interpreter whose script's frames are in the stacks. A loaded
 * profile leaves its frames out, unless they are asked for. Ranges may overlap. */
#pragma once

#include "store/tables/module.h"

struct interpreter_code {
    module_id module;
    uint64_t start, end; /* as a location's address; 0 and UINT64_MAX for all of the module */
};

TABLE(interpreter_code, TABLE_FACTS, FIELD_ROW(module, module), FIELD_NUMBER(start),
      FIELD_NUMBER(end));
