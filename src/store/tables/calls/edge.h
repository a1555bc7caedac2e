/* An amount that passed from a call site to a function: a number of calls, or the cost of those
 * calls with their callees. Edges say nothing of longer paths, so no stack is made of them. */
#pragma once

#include "store/tables/location.h"
#include "store/tables/metric.h"
#include "store/tables/run.h"

struct edge {
    run_id run;
    location_id caller; /* 0: not known */
    function_id callee;
    metric_id metric;
    uint64_t amount;
};

TABLE(edge, TABLE_STREAM, FIELD_ROW(run, run), FIELD_ROW(caller, location),
      FIELD_ROW(callee, function), FIELD_ROW(metric, metric), FIELD_NUMBER(amount));
