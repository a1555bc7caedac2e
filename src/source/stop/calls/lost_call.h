/* At a stop for a signal, AArch64's registers do not say whether the thread is leaving a system
 * call, and the result has taken the place of the first argument. The kernel still has that. */
#pragma once

#include "source/stop/stopped_registers.h"

/* Whether the instruction before the PC makes a system call. */
bool lost_call_precedes(uint32_t tid, const struct stopped_registers *registers);
/* Whether the one at the PC does, as when the kernel has stepped back to restart a call. */
bool lost_call_is_next(uint32_t tid, const struct stopped_registers *registers);
/* Whether the thread is leaving `call`, with a result that may need mending. */
bool lost_call_may_be_cut(uint32_t tid, const struct stopped_registers *registers,
                          const struct call *call);
/* Puts the first argument into `call`. Not for a stop whose signal the program is to receive. */
bool lost_call_recover(uint32_t tid, struct call *call);
