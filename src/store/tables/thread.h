/* One thread. Where its run has waits, its three times add up to the recorded part of its life. */
#pragma once

#include "store/tables/process.h"

struct thread {
    process_id process;
    uint32_t tid;
    text_id name;
    uint64_t start_ns, end_ns; /* since the start of the run; end_ns is 0 while it lives */
    uint64_t running_ns, runnable_ns, blocked_ns;
    uint32_t creator; /* the tid of the thread that made it; 0: not known */
};

TABLE(thread, TABLE_ENTITY, FIELD_NEAR_ROW(process, process), FIELD_NEAR(tid), FIELD_TEXT(name),
      FIELD_NEAR(start_ns), FIELD_NEAR(end_ns), FIELD_NUMBER(running_ns), FIELD_NUMBER(runnable_ns),
      FIELD_NUMBER(blocked_ns), FIELD_NEAR(creator));

/* The window's spans then add the three times up again. */
static inline void thread_rebase(struct store *window, void *row, uint64_t start_ns)
{
    (void)window;
    struct thread *thread = row;
    lifetime_rebase(&thread->start_ns, &thread->end_ns, start_ns);
    thread->running_ns = thread->runnable_ns = thread->blocked_ns = 0;
}

TABLE_RULES(thread, .rebase = thread_rebase);
