#include "analysis/memory/holder_table.h"
#include "table/summary_part.h"

enum {
    MOST_ROWS = 5
};

static void add(const struct query *query, struct result *summary)
{
    if (!store_has_heap(query->store))
        return;
    AUTO(heap_findings_free) struct heap_findings findings = {0};
    heap_findings_find(&findings, query);
    heap_findings_lead(&findings, query, summary);
    if (query_heap_holders(query)->all.count)
        holder_table(result_section(summary, "heap", "Heap, by the line that allocated"), query,
                     &findings, MOST_ROWS);
}

const struct summary_part summary_heap = {.order = 22, .add = add};
