/* The profile against --base, or each variant of a sweep against the first. */
#include "analysis/diff/diff_table.h"
#include "query/sums/tree.h"
#include "table/page/payload.h"

/* Calls that are a smaller part than this of both sides are left out of the flame graph. */
#define LEAST_SHARE 1e-4

enum {
    MOST_VARIANTS = 16
};

struct matched_call {
    uint32_t parent, name, row; /* `row` is one more than the index in the diff's rows, or 0 */
    double total[SIDE_COUNT];
};

struct tree_matching {
    struct payload *payload;
    const struct diff *diff;
    const struct query *const *queries;
    struct VECTOR(struct matched_call) calls;
    struct map call_of_path; /* by its parent and its name */
};

static void match_side(struct tree_matching *matching, enum side side)
{
    const struct query *query = matching->queries[side];
    AUTO(call_tree_free) struct call_tree tree = {0};
    query_tree(query, &query->metric, frame_key_function, NULL, &tree);
    double whole = call_tree_total(&tree).weight;
    if (whole <= 0)
        return;
    double to_one_run = matching->diff->whole.of[side].mean / whole;
    matching->calls.items[0].total[side] = whole * to_one_run;

    AUTO(strings_free) struct strings texts = {0};
    diff_function_names(matching->queries[SIDE_BASE]->store, matching->queries[SIDE_NEW]->store,
                        side, &texts);
    AUTO_FREE uint32_t *names = xcalloc(function_end(query->store), sizeof *names);
    AUTO_FREE uint32_t *call_of_node = xcalloc(tree.nodes.count, sizeof *call_of_node);
    for (uint32_t node = 1; node < tree.nodes.count; node++) {
        function_id function = call_tree_frame(&tree, node)->function;
        if (!names[function])
            names[function] = payload_text(matching->payload, texts.items[function]);
        uint32_t parent = call_of_node[tree.nodes.items[node].parent];
        struct map_entry *entry =
            map_insert(&matching->call_of_path, map_key_pair(parent, names[function]));
        if (!entry->value) {
            entry->value = matching->calls.count;
            vector_push(
                &matching->calls,
                (struct matched_call){parent, names[function],
                                      .row = matching->diff->row_of_function[side][function]});
        }
        call_of_node[node] = (uint32_t)entry->value;
        matching->calls.items[entry->value].total[side] +=
            tree.nodes.items[node].total.weight * to_one_run;
    }
}

static json_t *tree_json(struct payload *payload, const struct diff *diff,
                         const struct query *const *queries)
{
    struct tree_matching matching = {.payload = payload, .diff = diff, .queries = queries};
    vector_push(&matching.calls, (struct matched_call){.name = payload_text(payload, "all")});
    match_side(&matching, SIDE_BASE);
    match_side(&matching, SIDE_NEW);

    json_t *tree = json_array(), *texts = json_object_get(payload->document, "texts");
    const double *whole = matching.calls.items[0].total;
    AUTO_FREE uint32_t *kept_as = xcalloc(matching.calls.count, sizeof *kept_as);
    for (size_t i = 0; i < matching.calls.count; i++) {
        const struct matched_call *call = &matching.calls.items[i];
        if (i && call->total[SIDE_BASE] <= LEAST_SHARE * whole[SIDE_BASE] &&
            call->total[SIDE_NEW] <= LEAST_SHARE * whole[SIDE_NEW])
            continue;
        kept_as[i] = (uint32_t)json_array_size(tree);
        json_array_append_new(
            tree,
            json_pack("[iiiiff]", kept_as[call->parent], call->name,
                      payload_label(payload, json_string_value(json_array_get(texts, call->name))),
                      (int)call->row - 1, call->total[SIDE_BASE], call->total[SIDE_NEW]));
    }
    vector_free(&matching.calls);
    map_free(&matching.call_of_path);
    return tree;
}

static json_t *change_json(struct payload *payload, const char *name, const char *remark,
                           const struct difference *own, enum metric_unit unit)
{
    return json_pack("{so si so so so so so so sb ss}", "name", json_of_text(name), "label",
                     payload_label(payload, name), "remark", json_of_text(remark), "base",
                     json_of_number(own->of[SIDE_BASE].mean), "new",
                     json_of_number(own->of[SIDE_NEW].mean), "change",
                     json_of_number(own->change.percent), "low", json_of_number(own->change.low),
                     "high", json_of_number(own->change.high), "significant",
                     verdict_is_change(own->verdict), "verdict", verdict_word(own->verdict, unit));
}

/* A variant goes by its label, and a profile by its files. */
static json_t *side_json(const struct query *query, bool is_variant)
{
    return json_pack("{so so}", "variant", json_of_text(is_variant ? query->options.run : NULL),
                     "files", json_of_strings(&query->profile->paths));
}

static struct error *add_comparison(struct payload *payload, const struct query *base,
                                    const struct query *new)
{
    AUTO(diff_free) struct diff diff = {0};
    TRY(diff_build(&diff, base, new, NULL));
    AUTO(strings_free) struct strings sentences = {0};
    diff_describe(&diff, &sentences);
    json_t *rows = json_array();
    vector_for_each (row, &diff.rows)
        json_array_append_new(
            rows, change_json(payload, row->name, row->remark, &row->own, diff.row_unit));
    bool is_variant = !payload->request->base;
    json_array_append_new(
        json_object_get(payload->document, "comparisons"),
        json_pack("{so so so so so so so so so}", "base", side_json(base, is_variant), "new",
                  side_json(new, is_variant), "metric", json_of_text(diff.metric.name), "verdict",
                  json_of_strings(&sentences), "warnings", json_of_strings(&diff.warnings), "whole",
                  change_json(payload, "", NULL, &diff.whole, diff.metric.unit), "elapsed",
                  diff.has_elapsed ? change_json(payload, "", NULL, &diff.elapsed, UNIT_NANOSECONDS)
                                   : json_null(),
                  "rows", rows, "tree",
                  tree_json(payload, &diff, (const struct query *[]){base, new})));
    return NULL;
}

/* A `label` of NULL keeps the query's runs. */
static struct error *open_side(struct query *side, const struct query *query, const char *label,
                               const char *metric)
{
    struct query_options options = query->options;
    options.metric = metric;
    options.run = label ? label : options.run;
    return query_open(side, query->profile, &options);
}

/* In each of the page's metrics that the base has too. */
static struct error *add_pair(struct payload *payload, const struct query *base,
                              const char *base_label, const char *new_label)
{
    json_t *metrics = json_object_get(payload->document, "metrics");
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(metrics, i), "name"));
        struct query_metric metric;
        if (!query_find_metric(base, name, &metric) ||
            !query_find_metric(payload->query, name, &metric))
            continue;
        AUTO(query_close) struct query before = {0}, after = {0};
        TRY(open_side(&before, base, base_label, name));
        TRY(open_side(&after, payload->query, new_label, name));
        TRY(add_comparison(payload, &before, &after));
    }
    return NULL;
}

static struct error *add(struct payload *payload)
{
    const struct query *query = payload->query;
    payload_set(payload, "comparisons", json_array());
    if (payload->request->base)
        return add_pair(payload, payload->request->base, NULL, NULL);

    AUTO(map_free) struct map seen = {0};
    const char *first = NULL;
    for (run_id id = 1; id < run_end(query->store) && seen.count < MOST_VARIANTS; id++) {
        text_id label = run_at(query->store, id)->label;
        if (!label || !query_keeps_run(query, id) || map_insert(&seen, label)->value++)
            continue;
        if (first)
            TRY(add_pair(payload, query, first, text_at(query->store, label)));
        else
            first = text_at(query->store, label);
    }
    return NULL;
}

const struct page_part page_comparisons = {.order = 100, .add = add};
