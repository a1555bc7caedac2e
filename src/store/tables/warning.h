/* A sentence on something that limits what a run can tell. */
#pragma once

#include "store/tables/run.h"

struct warning {
    run_id run; /* 0: about the whole profile */
    text_id text;
};

TABLE(warning, TABLE_FACTS, FIELD_ROW(run, run), FIELD_TEXT(text));
TABLE_RULES(warning, .most_kept = 32);
