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
