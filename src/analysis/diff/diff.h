/* Compares two profiles, row by row and as a whole, and tells real changes from noise.
 * docs/questions/comparing.md gives the method. */
#pragma once

#include "analysis/diff/statistics.h"
#include "query/query.h"

enum side {
    SIDE_BASE,
    SIDE_NEW,
    SIDE_COUNT,
};

enum diff_verdict {
    VERDICT_UNCLEAR, /* within the noise */
    VERDICT_UNKNOWN, /* nothing says how large the noise is */
    VERDICT_EQUAL,   /* exactly */
    VERDICT_MORE,
    VERDICT_LESS,
    VERDICT_MOVED, /* the time only passed between a function and its caller */
};

static inline bool verdict_is_change(enum diff_verdict verdict)
{
    return verdict == VERDICT_MORE || verdict == VERDICT_LESS;
}

struct difference {
    struct estimate of[SIDE_COUNT]; /* `mean` is the amount in one run */
    struct share change;            /* in percent of the base; NAN when that is 0 */
    enum diff_verdict verdict;
};

struct diff_row {
    char *name;
    char *place;  /* FILE:LINE of a line or a loop, or NULL */
    char *module; /* or NULL */
    char *remark; /* such as "now inlined", or NULL */
    struct difference own;
    double total[SIDE_COUNT]; /* with callees, or NAN */
    /* The change against the rows that stayed as they were, which takes the machine's changing
     * speed out. NAN where that was not worked out. */
    struct share net_change;
};

/* What the intervals rest on. */
enum diff_basis {
    BASIS_EXACT,
    BASIS_SAMPLING,   /* one run a side */
    BASIS_RUNS_APART, /* all of one side's runs came before the other's */
    BASIS_RUNS_IN_TURN,
};

struct diff {
    struct query_metric metric; /* of `whole` */
    enum metric_unit row_unit;
    enum diff_basis basis;
    size_t runs[SIDE_COUNT]; /* the ranks of one job are one run */
    struct difference whole;
    bool has_elapsed; /* both sides timed whole programs, and nothing is filtered out */
    struct difference elapsed;
    struct VECTOR(struct diff_row) rows;   /* real changes first; then by the size of the change */
    uint32_t *row_of_function[SIDE_COUNT]; /* by function: each id's index in `rows`, plus one */
    struct strings warnings;
};

/* What can be compared, up to a NULL: "function", "line", "loop" and so on. */
const char *diff_granularity_name(size_t index);

/* Both queries must have one metric. A NULL `granularity` means functions. The diff keeps nothing
 * of the queries but the metric's name, and needs diff_free() even after a failure. */
MUST_USE struct error *diff_build(struct diff *diff, const struct query *base,
                                  const struct query *new, const char *granularity);
void diff_free(struct diff *diff);

/* Appends, by id, the names under which one side's functions are matched with the other's. */
void diff_function_names(const struct store *base, const struct store *new, enum side side,
                         struct strings *names);
