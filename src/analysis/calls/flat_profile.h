/* What counted calls add to the table of functions. */
#pragma once

#include "query/sums/tree.h"
#include "table/result.h"

struct flat_profile {
    const struct query *query;
    double *calls;     /* by function, or NULL when the profile counts none */
    text_id *reasons;  /* by function: why it was not counted */
    double runs_ratio; /* runs with the metric, for each one with counts */
    double cumulative;
};

/* Gives the tree a group for each function that was called, or could not be counted. */
void flat_profile_open(struct flat_profile *flat, const struct query *query,
                       struct call_tree *tree);
void flat_profile_free(struct flat_profile *flat);

void flat_profile_columns(const struct flat_profile *flat, struct result *result);
/* For each row in turn. */
void flat_profile_cells(struct flat_profile *flat, const struct group *group,
                        struct result *result);
/* Names the functions that were never sampled, and gives the cost of counting. */
void flat_profile_notes(const struct flat_profile *flat, const struct call_tree *tree,
                        struct result *result);
