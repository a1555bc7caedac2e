/* The divided scans since the last write. Only those that a reader may ask for are kept: the
 * greatest, the greatest of each process, and the latest. */
#pragma once

#include "collect/resident/rows/division.h"
#include "store/release.h"

struct process_divisions VECTOR(struct process_division);

/* A zeroed one is ready. */
struct scan_log {
    struct process_divisions kept; /* in order of time */
    uint64_t greatest_ns, greatest_bytes;
    struct map own_greatest; /* bytes, by process */
};

void scan_log_free(struct scan_log *log);
/* Takes over the divisions of one scan. */
void scan_log_add(struct scan_log *log, struct process_divisions *scan);
void scan_log_write(struct scan_log *log, struct store *store);
