/* A stack that waited for a lock, or that ended such waits by unlocking, posting or signalling.
 * Where these come faster than 2,000 a second they are sampled, and a row's weight stands for
 * those left out too. */
#pragma once

#include "store/tables/locks/lock.h"
#include "store/tables/thread.h"

struct contention {
    uint64_t time_ns;   /* when the wait ended, or the holder let go */
    uint64_t weight_ns; /* waited, or made others wait */
    lock_id lock;
    thread_id thread;
    stack_id stack;
    bool is_holder;
};

TABLE(contention, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_NUMBER(weight_ns), FIELD_ROW(lock, lock),
      FIELD_ROW(thread, thread), FIELD_ROW(stack, stack), FIELD_NUMBER(is_holder));
