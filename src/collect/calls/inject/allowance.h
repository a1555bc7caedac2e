/* The limits that counting calls keeps to, so that a process's sandbox or its limit on address
 * space does not make it fail. */
#pragma once

#include "source/stop/tracee.h" /* for thread_is_sandboxed() */

/* How much address space may go to each purpose: a small share of the process's `ulimit -v`. */
uint64_t allowance_for_counts(uint32_t tid);
uint64_t allowance_for_trampolines(uint32_t tid);
