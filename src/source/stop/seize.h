/* PTRACE_SEIZE that cannot deadlock. The request waits for an exec in the thread's process to end,
 * while the exec waits for the process's other threads to die, which takes their tracer's help. */
#pragma once

#include <stdint.h>

/* Returns 0 or an errno. EAGAIN says to answer the stops of other threads, and then to try again.
 */
int seize_thread(uint32_t tid, long options);
