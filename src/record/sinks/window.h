/* Cuts a part of a run out as a recording of its own: the last few seconds, or one of a series of
 * periods. Each table's rules (store/schema.h) say what becomes of its rows. */
#pragma once

#include "base/vector.h"
#include "store/tables/run.h"

/* Samples that were lost since the write before. */
struct sample_loss {
    uint64_t time_ns, samples;
};

struct sliding_window {
    uint64_t length_ns;
    struct store *rows; /* of the stream tables; they refer to the rows of the recorder's store */
    uint64_t spare_ns;  /* rows are kept this much longer, for window_extract_from() */
    struct VECTOR(struct sample_loss) losses;
    uint64_t lost_in_all;
};

void window_free(struct sliding_window *window);

/* Moves the stream rows out of `store`, and drops those that are too old. */
void window_advance(struct sliding_window *window, struct store *store, run_id run);
/* A recording of just the window, whose time line starts at 0. The caller frees it. */
struct store *window_extract(const struct sliding_window *window, struct store *store, run_id run);
/* The same from another time of the run on, which is no earlier than window_earliest(). */
struct store *window_extract_from(const struct sliding_window *window, struct store *store,
                                  uint64_t start_ns);
uint64_t window_earliest(const struct sliding_window *window, const struct store *store,
                         run_id run);

/* Each row falls in exactly one period: the one in which it was written. */
struct period {
    uint64_t start_ns, lost_before;
    struct store *rows;
};

/* Copies the stream rows of `store`. */
void period_add(struct period *period, const struct store *store);
/* Gives a recording of just the period, which the caller frees, and begins the next. */
struct store *period_end(struct period *period, struct store *store, run_id run);
