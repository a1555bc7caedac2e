#include "analysis/waits/wait_table.h"
#include "query/numbers.h"
#include "table/view.h"

enum {
    ROWS_IN_TEXT = 30
};

static struct error *build(const struct query *query, struct result *result)
{
    struct query_metric metric;
    if (!query_find_metric(query, METRIC_WAIT, &metric))
        return error_new("this profile did not measure waits");
    const struct timeline *timeline = query_timeline(query, false);
    AUTO(wait_groups_free) struct wait_groups groups = {0};
    query_waits(query, timeline, &groups);

    double wait_ns = 0, stall_ns = 0;
    wait_table_columns(result);
    vector_for_each (group, &groups) {
        wait_table_row(result, query->store, group);
        wait_ns += group->wait_ns;
        stall_ns += group->stall_ns;
    }
    result->text_limit = ROWS_IN_TEXT;
    result_title(result, "Waits, those that held the program up first: %s in all threads together",
                 number_time(wait_ns).text);
    if (timeline->steps.count && groups.count)
        result_note(result, "Stalled is a wait's share of the %s in which no thread worked.",
                    number_time(stall_ns).text);
    return NULL;
}

const struct view view_waits = {
    .name = "waits",
    .summary = "What threads waited for, and where",
    .build = build,
};
