/* The columns that the tables of functions, lines and modules share. */
#pragma once

#include "analysis/costs/cache_columns.h"
#include "analysis/costs/ratios.h"
#include "table/result.h"

/* The costs of each function, line or module: whichever the frame_key groups frames by. */
struct costs {
    struct call_tree tree; /* of the query's metric */
    /* Each is empty where it is the metric itself, and in a profile without waits. */
    struct call_tree cpu, wait;
    bool metric_is_cpu, metric_is_wait, has_waits;
    struct ratios ratios;
    struct cache_trees caches;
};

/* The samples of the query's metric, of CPU time and of waits. The last two may be empty. */
struct cost_histograms {
    const struct stack_histogram *metric, *cpu, *wait;
};

/* Which of CPU time and waits need a histogram of their own, beside the query's metric. */
bool costs_need_histogram(const struct query *query, const char *name, struct query_metric *metric);

void costs_build(struct costs *costs, const struct query *query, frame_key *key, void *context);
/* The same by function, for a table that needs the groups and not the nodes. */
void costs_of_functions(struct costs *costs, const struct query *query);
/* The same for a part of the samples, without the counters' ratios. */
void costs_of_histograms(struct costs *costs, const struct query *query,
                         struct cost_histograms histograms, frame_key *key, void *context);
void costs_free(struct costs *costs);

/* Orders the groups by their own cost, then their total, then by name. */
struct ranked_groups VECTOR(const struct group *);
void groups_rank(struct ranked_groups *ranked, const struct store *store,
                 const struct call_tree *tree);

/* Self and total with their shares; CPU time, wall time and CPU/wall; the counters' ratios. */
void cost_columns(struct result *result, const struct query *query, const struct ratios *ratios);

struct cost_times {
    double self_cpu, self_wall, total_cpu, total_wall;
};

/* For costs that have waits. */
struct cost_times cost_times_of(const struct costs *costs, uint64_t key);
/* Starts a row. */
struct row *cost_row(struct result *result, const struct costs *costs, const struct group *group);

/* Name, module and whether it was inlined. */
void function_columns(struct result *result);
void function_cells(struct result *result, const struct store *store, const struct frame *frame);
