/* How much of a run one sampled event saw. */
#pragma once

#include "store/tables/metric.h"
#include "store/tables/run.h"

struct event_coverage {
    run_id run;
    metric_id metric;
    double share; /* of the CPU time in which it had a counter; its samples are scaled for that */
    bool user_only;
    bool asked_for;
};

TABLE(event_coverage, TABLE_FACTS, FIELD_ROW(run, run), FIELD_ROW(metric, metric),
      FIELD_NUMBER(share), FIELD_NUMBER(user_only), FIELD_NUMBER(asked_for));
