/* What passed between each caller and each of its callees. */
#pragma once

#include "query/tree.h"

enum arc_end {
    ARC_CALLER,
    ARC_CALLEE,
};

struct call_arc {
    function_id ends[2];
    struct amount cost; /* a stack counts once, however often the call recurs in it */
    double calls;       /* NAN: not counted */
};

struct call_arcs {
    struct VECTOR(struct call_arc) all;
    struct map index; /* plus one, by both ends */
};

/* Adds the calls in a tree that is keyed by function. */
void call_arcs_add_tree(struct call_arcs *arcs, const struct call_tree *tree);
/* Adds the counted calls, and the costs of a metric that has edges instead of stacks. A caller that
 * is not known is function 0. */
void call_arcs_add_edges(struct call_arcs *arcs, const struct query *query);
/* NULL when there is none. */
const struct call_arc *call_arcs_find(const struct call_arcs *arcs, function_id caller,
                                      function_id callee);
void call_arcs_free(struct call_arcs *arcs);
