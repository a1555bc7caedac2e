/* The rows of --view tree and --view callers: a call tree from the roots or from the leaves. */
#pragma once

#include "query/sums/tree.h"
#include "table/result.h"

enum outline_direction {
    OUTLINE_CALLEES,
    OUTLINE_CALLERS,
};

MUST_USE struct error *outline_build(const struct query *query, enum outline_direction direction,
                                     struct result *result);

/* The upright tree behind those rows, after --from and --keep-recursion. `whole` is of all that the
 * query keeps. */
MUST_USE struct error *outline_tree(const struct query *query, enum outline_direction direction,
                                    struct call_tree *tree, struct amount *whole);
