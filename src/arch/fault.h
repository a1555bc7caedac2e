/* What a thread's registers tell of how it last entered the kernel. */
#pragma once

#include "arch/registers.h"

/* An x86 processor sets the resume flag when an instruction faults, but also when it interrupts a
 * repeated string instruction. AArch64 leaves no sign. */
static inline bool registers_suggest_fault(const struct registers *registers)
{
    const uint64_t resume_flag = 1 << 16;
    return registers->machine != MACHINE_AARCH64 && registers->flags_known &&
           (registers->flags & resume_flag);
}
