/* A place in a function's source. Where the function was inlined, `inlined_at` is the call. */
#pragma once

#include "store/tables/function.h"

struct site {
    function_id function;
    text_id file;
    uint32_t line, column; /* 0: not known */
    row_id inlined_at;
};

TABLE(site, TABLE_NAMES, FIELD_ROW(function, function), FIELD_TEXT(file), FIELD_NUMBER(line),
      FIELD_NUMBER(column), FIELD_ROW(inlined_at, site));
