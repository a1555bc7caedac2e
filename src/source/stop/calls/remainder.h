/* The work that a system call would still have done, had no signal been pending. */
#pragma once

#include "source/stop/calls/interruptible.h"
#include "source/stop/detour.h"

enum remainder {
    REMAINDER_NONE,    /* it is done, or it returns such a part by itself */
    REMAINDER_PLANNED, /* as steps of the detour */
    REMAINDER_ALL,     /* it took nothing away, and can be made again */
    REMAINDER_UNKNOWN,
};

/* For a call that returned `done`. The steps use the system call that the program did, which its
 * sandbox is known to allow. If it had ended by itself after all, they find nothing to do. */
enum remainder remainder_plan(const struct interrupted_call *interrupted, uint64_t done,
                              struct detour *detour);
/* Whether nothing could finish the call, once it is cut short. */
bool remainder_is_unknown(const struct interrupted_call *interrupted);
/* For steps that are going to block with no tracer. A signal handler with SA_RESTART would restart
 * the first, where the program's call returns the part that is done. This has them wait in a call
 * that is never restarted after a handler. False if it added nothing. */
bool remainder_wait_first(const struct interrupted_call *interrupted, struct detour *detour);
/* After a step has ended under the tracer: tells the program's recvmsg what came with the data. */
void remainder_pass_on(const struct interrupted_call *interrupted, const struct call *step);
