/* What was counted between pairs of functions, which no filter in the page can divide. */
#include "analysis/calls/edge_totals.h"
#include "store/tables/calls/edge.h"
#include "table/page/payload.h"

#include <math.h>

static void add_edges(struct payload *payload)
{
    const struct store *store = payload->store;
    struct packed_table table = {"edges",
                                 .columns = {PACKED("caller", 0), PACKED("callee", 0),
                                             PACKED("metric", 0), PACKED("amount", PACK_WIDE)}};
    AUTO(vector_free) struct frames frames = {0};
    table_for_each (edge, edge, store) {
        if (!query_keeps_run(payload->query, edge->run) ||
            query_hides(payload->query, edge->callee))
            continue;
        frames.count = 0;
        query_location_frames(payload->query, edge->caller, &frames);
        packed_row(&table, frames.count ? vector_last(&frames)->function : 0, edge->callee,
                   edge->metric, edge->amount);
    }
    payload_add_table(payload, &table);
}

static void add_call_counts(struct payload *payload)
{
    struct packed_table table = {
        "callCounts", .columns = {PACKED("function", PACK_DELTA), PACKED("calls", PACK_WIDE)}};
    AUTO_FREE double *counts = query_call_counts(payload->query);
    for (function_id id = 1; counts && id < function_end(payload->store); id++)
        if (!isnan(counts[id]) && !query_hides(payload->query, id))
            packed_row(&table, id, (uint64_t)counts[id]);
    payload_add_table(payload, &table);
}

static void pack_totals(struct packed_table *table, const struct query *query, metric_id id)
{
    struct query_metric metric;
    const char *name = text_at(query->store, metric_at(query->store, id)->name);
    if (strcmp(name, METRIC_CALLS) == 0 || !query_find_metric(query, name, &metric))
        return;
    AUTO(call_tree_free) struct call_tree tree = {0};
    query_tree(query, &metric, frame_key_function, NULL, &tree);
    call_tree_add_edge_costs(&tree, query, &metric);
    vector_for_each (group, &tree.groups) {
        bool known = !isnan(group->total.weight);
        packed_row(table, id, group->frame.function, known,
                   known ? (uint64_t)group->total.weight : 0);
    }
}

static void add_edge_totals(struct payload *payload)
{
    struct packed_table table = {"edgeTotals",
                                 .columns = {PACKED("metric", 0), PACKED("function", 0),
                                             PACKED("known", 0), PACKED("total", PACK_WIDE)}};
    AUTO(map_free) struct map done = {0};
    table_for_each (edge, edge, payload->store)
        if (!map_insert(&done, edge->metric)->value++)
            pack_totals(&table, payload->query, edge->metric);
    payload_add_table(payload, &table);
}

static struct error *add(struct payload *payload)
{
    add_edges(payload);
    add_call_counts(payload);
    add_edge_totals(payload);
    return NULL;
}

const struct page_part page_edges = {.order = 30, .add = add};
