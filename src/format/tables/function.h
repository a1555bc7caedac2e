/* A function. Its inlined copies, its .cold part and its own code are all the same row. */
#pragma once

#include "format/tables/module.h"

enum function_kind {
    FUNCTION_NAMED,
    FUNCTION_UNNAMED, /* MODULE+0xSTART */
    FUNCTION_MARKER,  /* such as [truncated]; it has no module */
};

struct function {
    text_id name; /* demangled */
    module_id module;
    text_id file; /* where it is declared */
    uint32_t line;
    enum function_kind kind;
};

TABLE(function, TABLE_NAMES, FIELD_TEXT(name), FIELD_ROW(module, module), FIELD_TEXT(file),
      FIELD_NUMBER(line), FIELD_NUMBER(kind));
