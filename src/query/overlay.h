/* A metric that is worked out for one query, because its samples depend on what the query selects:
 * which blocks of the heap are live depends on --time. The query then reads a store of its own,
 * which has those samples too and borrows the profile's other tables, so every view and export
 * takes the metric as it does a recorded one. */
#pragma once

#include "query/query.h"

struct derived_sample {
    uint64_t time_ns;
    thread_id thread;
    stack_id stack;
    struct amount amount; /* its weight is whole; its variance need not follow from its count */
};

struct derived_metric {
    text_id name;
    enum metric_unit unit;
    enum metric_quality quality;
    /* An amount that is held at a moment, as against one that adds up over time. Its samples are
     * those of the right moment already, so the query's choice of times leaves them alone. */
    bool is_level;
    struct VECTOR(struct derived_sample) samples;
    struct VECTOR(run_id) runs; /* that measured it, with or without samples */
    uint64_t lost_samples;
    struct strings warnings;
};

/* Takes over what `metric` owns. Its samples join any that the profile has under that name. */
void query_add_metric(struct query *query, struct derived_metric *metric);

/* Must follow any change to the profile's store while the query is open, as its tables may move. */
void query_follow_profile(const struct query *query);

/* What was added for the query's own metric, without the samples; NULL for a recorded metric. */
const struct derived_metric *query_derived_metric(const struct query *query);

/* The rest is for src/query. */

/* What a measure of the overlay says of its samples. */
struct derived_measure {
    double variance_scale; /* of that which a weight and a count imply */
    bool is_level;
};

struct query_overlay {
    struct store store;
    measure_id first_measure; /* that is not the profile's */
    struct VECTOR(struct derived_measure) measures;
    struct VECTOR(struct derived_metric) metrics;
};

void query_overlay_free(struct query_overlay *overlay);

/* NULL for a measure of the profile's own, and without an overlay. */
static inline const struct derived_measure *overlay_measure(const struct query_overlay *overlay,
                                                            measure_id id)
{
    return overlay && id >= overlay->first_measure
               ? &overlay->measures.items[id - overlay->first_measure]
               : NULL;
}
