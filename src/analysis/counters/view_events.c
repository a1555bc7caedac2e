#include "analysis/counters/event_table.h"
#include "store/tables/counters/event_coverage.h"
#include "table/view.h"

static struct error *build(const struct query *query, struct result *result)
{
    if (event_coverage_end(query->store) == 1)
        return error_new("dwell sampled no events for this profile; use: dwell record -e EVENTS");
    event_table(result, query, false);
    result_title(result, "Sampled events; each is a --metric of every view");
    result_note(result, "Counted is the share of the time in which an event had a counter. "
                        "Totals are scaled up for the rest.");
    return NULL;
}

const struct view view_events = {
    .name = "events",
    .summary = "The sampled events, and how much each one saw",
    .build = build,
};
