#include "format/tables/event_coverage.h"
#include "report/event_table.h"
#include "report/summary.h"

static void add(const struct query *query, struct result *summary)
{
    if (event_coverage_end(query->store) > 1)
        event_table(result_section(summary, "events", NULL), query, true);
}

const struct summary_part summary_events = {25, add};
