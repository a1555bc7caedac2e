/* The calls of two profiles, matched by the names that `dwell diff` gives its rows, for the
 * differential flame graph. Each side is given as shares of its whole. */
#include "analysis/diff/diff.h"
#include "base/string_map.h"
#include "query/sums/tree.h"
#include "table/page/plot.h"

/* Calls that are a smaller part than this of both sides are only counted. */
#define LEAST_SHARE 1e-4

struct matched_call {
    uint32_t parent, name;
    double share[SIDE_COUNT];
};

struct tree_matching {
    struct VECTOR(struct matched_call) calls;
    struct map call_of_path; /* by its parent and its name */
    struct string_map index_of_name;
    json_t *names;
};

static void matching_free(struct tree_matching *matching)
{
    vector_free(&matching->calls);
    map_free(&matching->call_of_path);
    string_map_free(&matching->index_of_name);
}

static uint32_t name_index(struct tree_matching *matching, const char *name)
{
    struct map_entry *entry = string_map_insert(&matching->index_of_name, TEXT_KEY(name));
    if (!entry->value) {
        entry->value = json_array_size(matching->names);
        json_array_append_new(matching->names, json_of_text(name));
    }
    return (uint32_t)entry->value;
}

static void match_side(struct tree_matching *matching, const struct plot_request *request,
                       enum side side)
{
    const struct query *query = side == SIDE_BASE ? request->base : request->query;
    AUTO(call_tree_free) struct call_tree tree = {0};
    query_tree(query, &query->metric, frame_key_function, NULL, &tree);
    double whole = call_tree_total(&tree).weight;
    AUTO(strings_free) struct strings texts = {0};
    diff_function_names(request->base->store, request->query->store, side, &texts);
    AUTO_FREE uint32_t *names = xcalloc(function_end(query->store), sizeof *names);
    AUTO_FREE uint32_t *call_of_node = xcalloc(tree.nodes.count, sizeof *call_of_node);
    for (uint32_t node = 1; node < tree.nodes.count; node++) {
        function_id function = call_tree_frame(&tree, node)->function;
        if (!names[function])
            names[function] = name_index(matching, texts.items[function]);
        uint32_t parent = call_of_node[tree.nodes.items[node].parent];
        struct map_entry *entry =
            map_insert(&matching->call_of_path, map_key_pair(parent, names[function]));
        if (!entry->value) {
            entry->value = matching->calls.count;
            vector_push(&matching->calls, (struct matched_call){parent, .name = names[function]});
        }
        call_of_node[node] = (uint32_t)entry->value;
        matching->calls.items[entry->value].share[side] +=
            tree.nodes.items[node].total.weight / whole;
    }
}

static bool is_drawn(const struct matched_call *call)
{
    return call->share[SIDE_BASE] > LEAST_SHARE || call->share[SIDE_NEW] > LEAST_SHARE;
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    if (!request->base)
        return error_new("there is nothing to compare with");
    AUTO(matching_free)
    struct tree_matching matching = {.names = json_put(answer, "names", json_pack("[s]", "all"))};
    vector_push(&matching.calls, (struct matched_call){.share = {1, 1}});
    match_side(&matching, request, SIDE_BASE);
    match_side(&matching, request, SIDE_NEW);
    size_t count = matching.calls.count;
    AUTO_FREE uint32_t *drawn_as = xcalloc(count, sizeof *drawn_as),
                       *smaller = xcalloc(count, sizeof *smaller);
    AUTO_FREE double *smaller_share = xcalloc(count, sizeof *smaller_share);
    enum side widths = request->by_base ? SIDE_BASE : SIDE_NEW;
    vector_for_each (call, &matching.calls)
        if (!is_drawn(call) && call->share[widths] > 0) {
            smaller[call->parent]++;
            smaller_share[call->parent] += call->share[widths];
        }
    json_t *nodes = json_put(answer, "nodes", json_array());
    for (size_t i = 0; i < count; i++) {
        const struct matched_call *call = &matching.calls.items[i];
        drawn_as[i] = (uint32_t)json_array_size(nodes);
        if (is_drawn(call))
            json_array_append_new(nodes, json_pack("[iiffif]", drawn_as[call->parent], call->name,
                                                   call->share[SIDE_BASE], call->share[SIDE_NEW],
                                                   smaller[i], smaller_share[i]));
    }
    return NULL;
}

const struct plot page_changes = {"changes", build};
