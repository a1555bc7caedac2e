/* Where a kept jump through a table may go. A call with no targets never returns. */
#pragma once

#include "store/tables/module.h"

struct code_jump {
    module_id module;
    text_id targets; /* in rising order, each as a ULEB128 difference from the one before */
    uint64_t address;
};

TABLE(code_jump, TABLE_FACTS, FIELD_ROW(module, module), FIELD_TEXT(targets), FIELD_NEAR(address));
