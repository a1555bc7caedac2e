/* What passed between each caller and callee: costs from the stacks, or from the edges where a
 * profile has no stacks, and counted calls from the edges. */
#pragma once

#include "base/string_map.h"
#include "query/sums/tree.h"

struct call_pair {
    struct frame caller; /* its function is 0 where that is not known */
    function_id callee;
    double cost;       /* with the callee's callees; a stack counts once */
    double first_cost; /* the part in which the callee was not already on the stack */
    uint64_t samples;
    double calls; /* NAN unless they were counted */
};

struct call_pairs {
    struct VECTOR(struct call_pair) list;
    struct string_map index_of_key;
    struct call_tree tree; /* keyed by function, or by place */
    bool by_place;
};

/* With `by_place`, each place of a caller has pairs of its own. */
void query_call_pairs(const struct query *query, const struct query_metric *metric, bool by_place,
                      struct call_pairs *pairs);
/* The same pair in another metric, or NULL. */
const struct call_pair *call_pairs_find(const struct call_pairs *pairs,
                                        const struct call_pair *like);
void call_pairs_free(struct call_pairs *pairs);
