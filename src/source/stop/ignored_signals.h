/* The kernel drops a signal that a process ignores, unless it is traced. Then the signal wakes a
 * thread like any other, so that the tracer can be told. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool signal_is_ignored(uint32_t tid, int signal);
/* Whether the process has a handler for it. */
bool signal_is_caught(uint32_t tid, int signal);
/* gVisor does not show which signals a process handles, ignores or has pending. */
bool signal_actions_are_shown(void);
/* Whether one that may have woken this stopped thread is yet to be seen by the tracer: it is
 * pending, or another thread has taken it and stands in a stop. */
bool ignored_signal_is_under_way(uint32_t tid);
/* Whether a stopped thread, once resumed, would take any signal that was sent to its process. */
bool shared_signal_is_pending(uint32_t tid);
