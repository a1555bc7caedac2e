/* One process. Its name is that of the last program that it executed. */
#pragma once

#include "store/tables/run.h"

struct process {
    run_id run;
    row_id parent;
    uint32_t pid;
    text_id name;
    uint64_t start_ns, end_ns; /* since the start of the run; end_ns is 0 while it lives */
};

TABLE(process, TABLE_ENTITY, FIELD_ROW(run, run), FIELD_NEAR_ROW(parent, process), FIELD_NEAR(pid),
      FIELD_TEXT(name), FIELD_NEAR(start_ns), FIELD_NEAR(end_ns));
