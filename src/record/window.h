/* The flight recorder's memory: the stream rows of the last few seconds. */
#pragma once

#include "format/tables/run.h"

struct window {
    uint64_t length_ns;
    struct store *rows; /* they refer to the rows of the recorder's store */
};

/* Moves the stream rows out of `store`, and drops those that are too old. */
void window_advance(struct window *window, struct store *store, run_id run);
/* A recording of just the window, whose time line starts at 0. The caller frees it. */
struct store *window_extract(const struct window *window, struct store *store, run_id run);
