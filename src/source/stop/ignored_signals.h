/* The kernel drops a signal that a process ignores, unless it is traced. Then the signal wakes a
 * thread like any other, so that the tracer can be told. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool signal_is_ignored(uint32_t tid, int signal);
bool ignored_signal_is_pending(uint32_t tid);
