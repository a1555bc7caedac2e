/* An unbroken part of a hot function's machine code. The parts of one function share `entry`. */
#pragma once

#include "store/tables/function.h"

struct code_range {
    module_id module;
    function_id function;
    uint64_t entry, address;
    text_id bytes;
};

TABLE(code_range, TABLE_FACTS, FIELD_ROW(module, module), FIELD_ROW(function, function),
      FIELD_NEAR(entry), FIELD_NEAR(address), FIELD_TEXT(bytes));
