/* dwell's own threads. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <sched.h>

/* The thread has every signal blocked, so that they all reach the main one. */
MUST_USE struct error *thread_start(pthread_t *thread, void *(*run)(void *), void *context);
/* Asks that the calling thread be woken on time, and ahead of threads that compute. */
void thread_become_prompt(void);
/* Moves it to a CPU that it may use and that is not in `busy`, if there is one. It is not bound
 * there. */
void thread_leave_cpus(const cpu_set_t *busy, size_t size);

/* Zeroed, it is ready. */
struct thread_binding {
    cpu_set_t allowed[8]; /* before it was bound */
    bool is_bound;
};

/* Binds it to all of its CPUs but this one, until the next call or thread_unbind(). */
void thread_keep_off_cpu(struct thread_binding *binding, int cpu);
void thread_unbind(struct thread_binding *binding);

/* Tells the process's other threads that the profiled program does not use this thread's CPU. */
void thread_offer_cpu(void);
/* For a thread that mostly sleeps: now and then moves it to the CPU that was last offered. It is
 * not bound there. */
void thread_take_offered_cpu(void);
