/* Turns one process's allocations and frees into few rows: see store/tables/memory/heap_change.h.
 */
#pragma once

#include "store/tables/memory/heap_change.h"

/* A zeroed one is ready. */
struct change_log {
    struct VECTOR(struct heap_change) changes; /* since the last rows, in time order */
    uint64_t earliest_ns;                      /* that the next row may have */
};

void change_log_add(struct change_log *log, struct store *store, struct heap_change change);
/* Writes the rows. Those that follow get a later time. */
void change_log_flush(struct change_log *log, struct store *store);
