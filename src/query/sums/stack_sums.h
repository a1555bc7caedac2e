/* A histogram's stacks as a tree of locations, for adding up the cost of any set of locations, such
 * as a loop's, without counting a recursion twice. */
#pragma once

#include "query/sums/tree.h"

struct stack_sum {
    location_id location;
    struct amount self, total;
    uint32_t end; /* its callees are the sums after it, up to this index */
};

/* In depth-first order. The time of a location that --hide leaves no frame of is its caller's. */
struct stack_sums VECTOR(struct stack_sum);

/* It is asked once for each location. */
typedef bool location_test(void *context, location_id location);

/* Only the locations that are `wanted` get sums, or all if that is NULL. */
void stack_sums_build(struct stack_sums *sums, const struct query *query,
                      const struct stack_histogram *histogram, location_test *wanted,
                      void *context);

/* The same straight from the query's samples, for the locations that hold a function's code, or all
 * if that is 0. Returns the sum of all samples. */
struct amount query_stack_sums(const struct query *query, const struct query_metric *metric,
                               function_id only, struct stack_sums *sums);

/* A zeroed one is empty. */
struct group_sum {
    struct amount self, total;
    uint32_t covered; /* the sums below this index are in `total` already */
};

/* A group's members must be added in rising order. */
static inline void group_sum_add(struct group_sum *group, const struct stack_sums *sums,
                                 uint32_t index)
{
    const struct stack_sum *sum = &sums->items[index];
    amount_add(&group->self, sum->self);
    if (index >= group->covered) {
        amount_add(&group->total, sum->total);
        group->covered = sum->end;
    }
}
