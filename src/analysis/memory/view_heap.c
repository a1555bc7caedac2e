#include "analysis/memory/holder_table.h"
#include "table/view.h"

enum {
    TEXT_ROWS = 20
};

static struct error *build(const struct query *query, struct result *result)
{
    if (!store_has_heap(query->store))
        return heap_not_sampled(query->store, "heap");
    AUTO(heap_findings_free) struct heap_findings findings = {0};
    heap_findings_find(&findings, query);
    heap_findings_lead(&findings, query, result);
    holder_table(result, query, &findings, 0);
    const struct heap_holder *whole = &query_heap_holders(query)->whole;
    size_t runs = query_heap_histories(query)->count;
    AUTO_FREE char *sum = runs > 1 ? xformat(", summed over %zu runs", runs) : xstrdup("");
    result_title(result, "Lines that allocate%s: %s in all, %s at the peak, %s at the end", sum,
                 number_bytes(whole->use.bytes.weight).text, number_bytes(whole->peak.weight).text,
                 number_bytes(whole->live.weight).text);
    result_summary(result, "peak_bytes", json_of_number(whole->peak.weight));
    result_summary(result, "live_bytes", json_of_number(whole->live.weight));
    result_summary(result, "allocated_bytes", json_of_number(whole->use.bytes.weight));
    result_summary(result, "allocations", json_of_number(round(whole->use.blocks.weight)));
    double samples = (double)whole->use.bytes.count;
    result_summary(result, "samples", json_of_number(samples));
    if (samples > 0)
        result_note(result, "%s sampled. Margins are 95%% intervals.",
                    number_of(samples, "block was", "blocks were").text);
    result->text_limit = TEXT_ROWS;
    return NULL;
}

const struct view view_heap = {
    .name = "heap",
    .summary = "What each line allocates and holds, and what keeps growing, after --heap",
    .needs = NEEDS_SUMS,
    .build = build,
};
