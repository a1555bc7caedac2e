/* At a stop for a signal, AArch64's registers do not say whether the thread is leaving a system
 * call, and the result has taken the place of the first argument. The kernel still has that. */
#pragma once

#include "arch/stopped_registers.h"

/* Whether the instruction before the PC makes a system call. */
bool lost_call_precedes(uint32_t tid, const struct stopped_registers *registers);
/* Puts the first argument into `call`. False if there is no call, or none that needs mending. */
bool lost_call_recover(uint32_t tid, const struct stopped_registers *registers, struct call *call);
