/* dwell's own threads. */
#pragma once

#include "base/error.h"

#include <pthread.h>

/* The thread has every signal blocked, so that they all reach the main one. */
MUST_USE struct error *thread_start(pthread_t *thread, void *(*run)(void *), void *context);
/* Asks that the calling thread be woken on time, and ahead of threads that compute. */
void thread_become_prompt(void);
