#include "analysis/code/known_code.h"

static void file_under_functions(const struct store *store, struct metric_sums *sums,
                                 struct indexes **lists, uint32_t at)
{
    site_id site = location_at(store, sums->sums.items[at].location)->site;
    for (; site; site = site_at(store, site)->inlined_at) {
        function_id function = site_at(store, site)->function;
        if (!lists[function])
            lists[function] = map_insert(&sums->of_function, function)->pointer =
                xcalloc(1, sizeof(struct indexes));
        struct indexes *list = lists[function];
        if (!list->count || *vector_last(list) != at)
            vector_push(list, at);
    }
}

const struct metric_sums *known_sums(struct code_index *index, const struct query_metric *metric)
{
    vector_for_each (sums, &index->metrics)
        if (strcmp((*sums)->metric.name, metric->name) == 0)
            return *sums;
    struct metric_sums *sums = xcalloc(1, sizeof *sums);
    sums->metric = *metric;
    sums->whole = query_stack_sums(index->query, metric, index->only, &sums->sums);
    AUTO_FREE struct indexes **lists = xcalloc(function_end(index->query->store), sizeof *lists);
    for (uint32_t at = 0; at < sums->sums.count; at++)
        file_under_functions(index->query->store, sums, lists, at);
    vector_push(&index->metrics, sums);
    return sums;
}
