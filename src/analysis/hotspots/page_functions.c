/* The rows of --view functions with only what a menu needs: id, self, total and calls. */
#include "analysis/calls/edge_totals.h"
#include "analysis/calls/flat_profile.h"
#include "analysis/costs/costs.h"
#include "query/origin.h"
#include "query/sums/whole_tree.h"
#include "table/page/plot.h"

#include <math.h>

enum {
    DRAWS = 2000
};

/* Where libraries have most of the cost, the program's function that has most with the libraries
 * that it calls, judged by evenly spaced draws. Otherwise 0. */
static function_id costliest_caller(const struct query *query, const struct ranked_groups *ranked)
{
    const struct store *store = query->store;
    double all = 0, own = 0;
    vector_for_each (group, ranked) {
        all += (*group)->self.weight;
        if (site_is_programs(store, &(struct site){.function = (*group)->frame.function}))
            own += (*group)->self.weight;
    }
    if (2 * own >= all)
        return 0;
    AUTO_FREE double *draws = xcalloc(function_end(store), sizeof *draws);
    function_id most = 0;
    double passed = 0;
    struct amount amount;
    table_for_each (sample, sample, store) {
        if (!query_weigh(query, &query->metric, sample, &amount) ||
            (passed += amount.weight * DRAWS / all) < 1)
            continue;
        const struct site *site = site_at(store, stack_program_call(store, sample->stack).site);
        draws[site->function] += site_is_programs(store, site) ? floor(passed) : 0;
        passed -= floor(passed);
        most = draws[site->function] > draws[most] ? site->function : most;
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
