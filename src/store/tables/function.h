/* A function. Its inlined copies, its .cold part and its own code are all the same row. */
#pragma once

#include "store/tables/module.h"

enum function_kind {
    FUNCTION_NAMED,
    FUNCTION_UNNAMED, /* MODULE+0xSTART */
    FUNCTION_MARKER,  /* such as [truncated]; it has no module */
};

struct function {
    text_id name; /* demangled, without parameters */
    module_id module;
    text_id file; /* where it is declared */
    uint32_t line;
    enum function_kind kind;
    text_id signature; /* the name with its parameters or type arguments, or 0 */
    text_id instance;  /* what tells it from namesakes where nothing above does, or 0 */
    text_id label;     /* not saved: the name as a loaded profile shows it, or 0 for `name` */
};

TABLE(function, TABLE_NAMES, FIELD_TEXT(name), FIELD_ROW(module, module), FIELD_TEXT(file),
      FIELD_NUMBER(line), FIELD_NUMBER(kind), FIELD_TEXT(signature), FIELD_TEXT(instance));
