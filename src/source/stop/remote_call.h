/* Has a stopped thread make one system call, and waits for its result. For the thread's tracer,
 * which must have SIGCHLD blocked and look at all of its tracees afterwards, since the wait takes
 * their SIGCHLD too. If the tracer dies at any point, the thread finishes the call, gets its
 * registers and its signal mask back, and goes on. */
#pragma once

#include "arch/syscalls.h"

/* The thread must be stopped on its way out of a system call, or before its first instruction, and
 * not at an event inside a call: see remote_finish_call(). It is left stopped as it was.
 * The result is minus an errno after a failure. False when the call could not be made; if the
 * thread has ended, that is left for the tracer to find. */
bool remote_call(uint32_t tid, long number, const uint64_t arguments[CALL_ARGUMENTS],
                 int64_t *result);

/* The same for a call that opens a descriptor, which the thread closes again after `use`, or by
 * itself if the tracer dies. `use` may make remote calls. It is left out after a failure. */
void remote_open_briefly(uint32_t tid, const struct call *call,
                         void (*use)(void *context, int descriptor), void *context);

/* Takes a thread from an event inside a call, such as PTRACE_EVENT_EXEC, to the end of the call. */
bool remote_finish_call(uint32_t tid);
