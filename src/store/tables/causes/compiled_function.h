/* How a hot function was compiled, as its debug information says. */
#pragma once

#include "store/tables/module.h"

struct compiled_function {
    uint64_t start, end;
    module_id module;
    text_id producer; /* DW_AT_producer: the compiler and its version, and from GCC its options */
    text_id source;   /* the file that the compiler was given */
};

TABLE(compiled_function, TABLE_FACTS, FIELD_NUMBER(start), FIELD_NUMBER(end),
      FIELD_ROW(module, module), FIELD_TEXT(producer), FIELD_TEXT(source));
