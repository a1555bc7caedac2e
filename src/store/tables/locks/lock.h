/* A lock that was waited for under --locks, with exact totals. Without --locks, locks are known
 * only as the measures of wait samples. */
#pragma once

#include "store/lock_kind.h"
#include "store/tables/process.h"
#include "store/tables/stack.h"
#include "store/tables/thread.h"

/* A run has this property when it was recorded with --locks. */
#define PROPERTY_LOCKS "locks"

struct lock {
    process_id process;
    enum lock_kind kind;
    uint64_t address;
    text_id symbol;                      /* "" on the heap or a stack */
    stack_id first_use;                  /* the first stack that was seen to use it, or 0 */
    uint64_t waits, wait_ns, longest_ns; /* 0 in a window of a run, for which they are not known */
    uint32_t still_waiting; /* threads whose wait had not ended, and so is not in those totals */
    thread_id holder;       /* whom they waited for, or 0 */
};

TABLE(lock, TABLE_ENTITY, FIELD_ROW(process, process), FIELD_NUMBER(kind), FIELD_NUMBER(address),
      FIELD_TEXT(symbol), FIELD_ROW(first_use, stack), FIELD_NUMBER(waits), FIELD_NUMBER(wait_ns),
      FIELD_NUMBER(longest_ns), FIELD_NUMBER(still_waiting), FIELD_ROW(holder, thread));

static inline void lock_rebase(struct store *window, void *row, uint64_t start_ns)
{
    (void)window;
    struct lock *lock = row;
    if (start_ns)
        lock->waits = lock->wait_ns = lock->longest_ns = 0;
}

TABLE_RULES(lock, .rebase = lock_rebase);
