/* The frames of a script that the calling thread runs. They go with its stack, since they will have
 * changed by the time that the recorder sees it. Only an interpreter that the program is linked
 * with is known. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* At the agent's start. */
void script_prepare(void);
bool script_may_run(void);
/* Writes what the interpreter's frame provider reads, which may be padded with zeros, and returns
 * its size or 0. The thread's stack reaches from `start` to `end`. */
size_t script_capture(uint8_t *to, size_t room, uintptr_t start, uintptr_t end);
/* Before the program unmaps memory, which a capture may be reading. */
void script_await_captures(void);

/* Whether a lock is part of one of the interpreter's own, which the recorder sees from outside. */
bool script_owns_lock(const volatile void *lock);
