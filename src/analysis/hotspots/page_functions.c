/* The rows of --view functions with only what a menu needs: id, self, total and calls. */
#include "analysis/calls/edge_totals.h"
#include "analysis/calls/flat_profile.h"
#include "analysis/costs/costs.h"
#include "query/origin.h"
#include "query/sums/whole_tree.h"
#include "table/page/plot.h"

#include <math.h>

/* Where the program's own functions cost nothing themselves, as when `new` is on every stack, the
 * one that calls for the most. Otherwise 0. */
static function_id costliest_caller(const struct query *query, const struct ranked_groups *ranked)
{
    const struct store *store = query->store;
    vector_for_each (group, ranked)
        if ((*group)->self.weight > 0 &&
            site_is_programs(store, &(struct site){.function = (*group)->frame.function}))
            return 0;
    AUTO_FREE double *of_stack = xcalloc(stack_end(store), sizeof *of_stack),
                     *of_function = xcalloc(function_end(store), sizeof *of_function);
    struct amount amount;
    table_for_each (sample, sample, store)
        if (query_weigh(query, &query->metric, sample, &amount))
            of_stack[sample->stack] += amount.weight;
    function_id most = 0;
    for (stack_id id = 1; id < stack_end(store); id++) {
        if (!of_stack[id])
            continue;
        function_id own = site_at(store, stack_program_call(store, id).site)->function;
        of_function[own] += of_stack[id];
        most = of_function[own] > of_function[most] ? own : most;
    }
    return most;
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    const struct query *query = request->query;
    AUTO(call_tree_free) struct call_tree tree = {0};
    query_function_sums(query, &query->metric, SUM_WEIGHTS, &tree);
    call_tree_add_edge_costs(&tree, query, &query->metric);
    if (tree.nodes.items[0].self.weight > 0)
        call_tree_add_group(&tree, 0, &(struct frame){0})->self = tree.nodes.items[0].self;
    AUTO(flat_profile_free) struct flat_profile flat = {0};
    flat_profile_open(&flat, query, &tree);
    AUTO(vector_free) struct ranked_groups ranked = {0};
    groups_rank(&ranked, query->store, &tree);
    json_put(answer, "own", json_integer(costliest_caller(query, &ranked)));
    json_t *rows = json_put(answer, "rows", json_array());
    vector_for_each (group, &ranked) {
        function_id id = (*group)->frame.function;
        json_array_append_new(rows, json_pack("[iooo]", id, json_of_number((*group)->self.weight),
                                              json_of_number((*group)->total.weight),
                                              json_of_number(flat.calls ? flat.calls[id] : NAN)));
    }
    return NULL;
}

const struct plot page_functions = {"functions", build};
