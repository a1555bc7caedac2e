/* CPI and miss rates for each function, loop, line or anything else that has a frame key. Both
 * events of a ratio are sampled on their own, so each is charged where it happened. */
#pragma once

#include "query/sums/tree.h"

enum ratio_kind {
    RATIO_CPI,
    RATIO_CACHE_MISSES,
    RATIO_BRANCH_MISSES,
    RATIO_DATA_WAIT,
    RATIO_COUNT,
};

enum {
    /* With fewer samples on either side, a ratio may be off by half or more. */
    RATIO_THIN_SAMPLES = 30
};

struct ratio_definition {
    const char *key, *title;
    const char *numerator, *denominator; /* metrics, without modifiers such as ":u" */
    bool is_percent;                     /* so it is multiplied by 100, and is at most that */
    double poor;                         /* suspicious above this */
};

extern const struct ratio_definition ratio_definitions[RATIO_COUNT];

struct ratio {
    double value; /* NAN when it was not measured */
    bool thin;
    bool suspicious; /* not thin, and above `poor` by more than chance explains */
};

/* False when the profile lacks one of the two, or has them for different processor modes. */
bool ratio_find_metrics(const struct query *query, enum ratio_kind kind,
                        struct query_metric *numerator, struct query_metric *denominator);
struct ratio ratio_of(enum ratio_kind kind, struct amount numerator, struct amount denominator);

struct ratios {
    bool has[RATIO_COUNT];
    struct call_tree numerators[RATIO_COUNT], denominators[RATIO_COUNT];
};

/* Costs nothing for a profile without counters. */
void ratios_build(struct ratios *ratios, const struct query *query, frame_key *key, void *context);
void ratios_free(struct ratios *ratios);

/* Of a key's own instructions, or with `inclusive` also of all that is below it. */
struct ratio ratios_at(const struct ratios *ratios, enum ratio_kind kind, uint64_t key,
                       bool inclusive);
/* Of all that the query keeps. */
struct ratio ratios_overall(const struct ratios *ratios, enum ratio_kind kind);
