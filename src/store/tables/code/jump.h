/* How often a jump was taken, in a run whose every instruction was counted. */
#pragma once

#include "store/tables/module.h"
#include "store/tables/run.h"

#define METRIC_INSTRUCTIONS_RUN "instructions-run"

struct jump {
    run_id run;
    module_id module;
    uint64_t from, to, count;
};

TABLE(jump, TABLE_STREAM, FIELD_ROW(run, run), FIELD_ROW(module, module), FIELD_NEAR(from),
      FIELD_NEAR(to), FIELD_NUMBER(count));
