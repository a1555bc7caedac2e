/* A named fact about a run that needs no table of its own, such as a cache size. */
#pragma once

#include "store/tables/run.h"

struct property {
    run_id run;
    text_id name, text;
    uint64_t number;
};

TABLE(property, TABLE_FACTS, FIELD_ROW(run, run), FIELD_TEXT(name), FIELD_TEXT(text),
      FIELD_NUMBER(number));
