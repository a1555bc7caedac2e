/* Puts simulated cache and branch figures into a table. Other profiles get nothing. */
#pragma once

#include "query/sums/tree.h"
#include "store/simulated.h"
#include "table/result.h"

/* Before the first row. Also adds the note that says what was simulated. */
void cache_columns(struct result *result, const struct query *query);
void cache_cells(struct result *result, const double amounts[SIMULATED_COUNT]);

/* For tables whose rows are frame keys. */
struct cache_trees {
    bool present;
    struct call_tree trees[SIMULATED_COUNT];
};

void cache_trees_build(struct cache_trees *trees, const struct query *query, frame_key *key,
                       void *context);
void cache_trees_free(struct cache_trees *trees);
void cache_cells_of_key(struct result *result, const struct cache_trees *trees, uint64_t key);
