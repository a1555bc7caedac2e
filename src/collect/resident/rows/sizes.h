/* Thins a process's readings into rows. Their spacing grows with its age, so a day's run has a few
 * thousand, and no peak is lost. */
#pragma once

#include "collect/resident/reading.h"
#include "store/tables/resident/resident_size.h"

/* Zeroed, but for `latest.process`. */
struct size_log {
    struct resident_size latest, written;
    uint64_t first_ns;
    uint64_t greatest_written, kernel_greatest;
};

/* `window_ns` is how much of the run a file will hold, or 0 for all. */
void size_log_take(struct size_log *log, struct store *store, uint64_t time_ns,
                   const struct resident_reading *reading, uint64_t window_ns);
/* Writes the last reading. */
void size_log_end(struct size_log *log, struct store *store);
