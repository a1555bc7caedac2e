/* Shares a long loop among the cores. For one that comes again and again, see pool.h. */
#pragma once

#include <stddef.h>

/* Calls `work` for each index below `count`, in any order and on any thread, though
 * for 0 on the caller's. All of the calls together go through about `rows` rows; for few, no thread
 * is started. */
void parallel_for(size_t count, size_t rows, void (*work)(void *context, size_t index),
                  void *context);
