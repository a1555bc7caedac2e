/* One side of a comparison: its runs, and what each function, line or lock cost in each of them. */
#pragma once

#include "base/string_map.h"
#include "query/sums/tree.h"

enum {
    MATCH_PASSES = 3
};

struct item {
    char *name, *place;
    const char *module;
    /* Items with equal keys are matched, in the order of `position`. The first key is the surest;
     * 0 matches nothing. */
    uint64_t keys[MATCH_PASSES];
    uint32_t position;
    struct amount *amounts; /* one for each run */
    double total;           /* with callees, over all runs, or NAN */
    bool has_own_code, has_inlined_code, has_lines, is_uncounted;
};

struct diff_series {
    const struct query *query;
    const struct store *other;     /* the other side's */
    struct string_map *keys;       /* shared with the other side */
    struct strings function_names; /* by id: what each is matched by */
    /* Those that measured the metric. The ranks of one job are one run here. */
    size_t runs;
    uint32_t *index_of_run, *index_of_thread; /* `runs` for those that are left out */
    struct stack_histograms histograms;       /* by that index */
    double period_ns;                         /* of the slowest sampling */

    struct VECTOR(struct item) items;
    struct map item_of_identity; /* an index plus one */
    uint32_t *item_of_function;  /* the same, where the items are functions */
    struct map line_texts;       /* keys of recorded source text, where they are lines or loops */
    bool charges_callers;        /* library time counts for the function that called for it */
    struct strings warnings;
};

void series_open(struct diff_series *series, const struct query *query, const struct store *other,
                 struct string_map *keys);
void series_free(struct diff_series *series);

/* A wait is timed, not sampled, so one long wait is as sure as the samples of as long a time. */
struct amount series_wait_amount(const struct diff_series *series, double wait_ns);

/* Finds or adds an item. A new one has no name yet, and the caller fills it in. */
struct item *series_item(struct diff_series *series, uint64_t identity);

/* Each gives one amount for each run, which the caller frees. */
struct amount *series_totals(const struct diff_series *series);
/* NULL unless every run timed a whole program. */
struct amount *series_elapsed(const struct diff_series *series);

/* Whether each side began before the other's last run did. */
bool series_overlap(const struct diff_series *one, const struct diff_series *other);

/* What the rows of a comparison are, as --by chooses: functions, lines, locks and so on. */
struct granularity {
    const char *name;
    struct error *(*gather)(struct diff_series *series);
    bool divides_whole; /* its rows share the metric's total among them */
    bool is_time;       /* whatever the metric is */
};

extern const struct granularity granularity_function, granularity_own_function, granularity_module,
    granularity_line, granularity_loop, granularity_lock, granularity_frame, granularity_task;

/* A frame's key is the index of its function in `items`, plus one. The context is the series. */
frame_key frame_key_function_item;
/* Adds each run's own cost, and the total, to the items that such a key gives. */
void series_add_frames(struct diff_series *series, frame_key *key);
/* A number other than 0 that stands for a number and a text, on both sides. */
uint64_t series_key(const struct diff_series *series, uint64_t number, const char *text);
