/* A function whose calls were asked for and could not be counted. */
#pragma once

#include "store/tables/function.h"
#include "store/tables/run.h"

/* Stands in a stack for the time that counting took. */
#define MARKER_COUNTING "[counting]"

struct uncounted {
    run_id run;
    function_id function;
    text_id reason;
    bool is_inlined; /* so only the calls of its own copy, if it has one, were counted */
};

TABLE(uncounted, TABLE_FACTS, FIELD_ROW(run, run), FIELD_ROW(function, function),
      FIELD_TEXT(reason), FIELD_NUMBER(is_inlined));
