/* The registers of a thread that ptrace has stopped, and the system call that it is leaving. */
#pragma once

#include "arch/syscalls.h"

#include <signal.h>

enum {
    SYSTEM_CALL_STOP = SIGTRAP | 0x80, /* a stop's status, with PTRACE_O_TRACESYSGOOD */
};

struct stopped_registers {
    enum machine machine;
    union { /* as the kernel lays them out */
        uint64_t wide[34];
        uint32_t narrow[17];
    };
};

bool stopped_registers_read(uint32_t tid, struct stopped_registers *stopped);
bool stopped_registers_write(uint32_t tid, const struct stopped_registers *stopped);
struct registers stopped_registers_numbered(const struct stopped_registers *stopped);

/* False when the thread is in no call. AArch64 does not tell: there the call is the one that the
 * registers would make, and its first argument is lost to the result. */
bool stopped_call(const struct stopped_registers *stopped, struct call *call);
/* The call that the registers would make. */
struct call stopped_next_call(const struct stopped_registers *stopped);
int64_t stopped_result(const struct stopped_registers *stopped);
void stopped_set_result(struct stopped_registers *stopped, int64_t result);
void stopped_set_number(struct stopped_registers *stopped, int64_t number);
void stopped_set_argument(struct stopped_registers *stopped, unsigned index, uint64_t value);

/* At a system call stop: whether it is the entry. The exit of a call that fails with ENOSYS looks
 * the same. */
bool stopped_is_entering(const struct stopped_registers *stopped);

/* Steps back to the instruction that made the call, to make another. */
void stopped_call_again(struct stopped_registers *stopped, const struct call *call);
/* Steps back as the kernel would for a call that it is about to restart. */
void stopped_apply_restart(struct stopped_registers *stopped);
void stopped_jump(struct stopped_registers *stopped, uint64_t pc, uint64_t sp);
