/* The name of a function or a variable that kept code refers to. */
#pragma once

#include "store/tables/module.h"

struct code_label {
    module_id module;
    text_id name;
    uint64_t address;
};

TABLE(code_label, TABLE_FACTS, FIELD_ROW(module, module), FIELD_TEXT(name), FIELD_NEAR(address));
