/* What threads did in each bin of time, for the viewer's timeline. */
#pragma once

#include "table/page/plot.h"

/* In threads: 1 is one thread for the whole bin. Each includes those before it. */
struct activity_bin {
    float running, ready, alive;
};

#define NO_ROW UINT32_MAX

/* A row of bins for each of `rows` sets of threads. The caller frees it. */
struct activity_bin *activity_of(const struct store *store, const struct time_bins *bins,
                                 const uint32_t *row_of_thread, size_t rows);

/* One row, as three texts with a letter from '0' to 'n' for each bin, and the level that 'n' is. */
json_t *activity_json(const struct activity_bin *row, size_t count);
