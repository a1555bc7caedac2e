#include "analysis/counters/event_table.h"
#include "store/tables/counters/event_coverage.h"
#include "table/summary_part.h"

static void add(const struct query *query, struct result *summary)
{
    if (event_coverage_end(query->store) > 1)
        event_table(result_section(summary, "events", NULL), query, true);
}

const struct summary_part summary_events = {.order = 25, .add = add};
