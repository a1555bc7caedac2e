/* The edits that dwell can advise, and what one is predicted to save. */
#pragma once

enum cure {
    CURE_NONE, /* dwell knows none */
    /* Software */
    CURE_AVOID_COPY,
    CURE_REUSE_ALLOCATION,
    CURE_CHANGE_CONTAINER,
    CURE_HOIST,
    CURE_AVOID_EXCEPTIONS,
    CURE_CHEAPER_CALL,
    CURE_BATCH_CALLS,
    CURE_INLINE,
    CURE_OPTIMISE_BUILD,
    /* The core */
    CURE_VECTORISE,
    CURE_BREAK_CHAIN,
    CURE_AVOID_DIVISION,
    CURE_REMOVE_BRANCH,
    CURE_GROUP_BY_KIND,
    /* Memory */
    CURE_SHRINK_DATA,
    CURE_REORDER_LOOPS,
    CURE_PREFETCH,
    CURE_HUGE_PAGES,
    CURE_PAD_SHARED,
    /* Threads */
    CURE_SHORTEN_LOCK,
    CURE_BALANCE,
    CURE_PARALLELISE,
    CURE_OVERLAP_WAIT,
    CURE_COUNT,
};

/* "avoid-copy", as JSON has it. NULL for CURE_NONE. */
const char *cure_name(enum cure cure);

/* A prediction, and the interval that should hold the truth nine times in ten. */
struct saving {
    double likely, low, high;
};

static inline struct saving saving_scale(struct saving saving, double factor)
{
    return (struct saving){saving.likely * factor, saving.low * factor, saving.high * factor};
}
