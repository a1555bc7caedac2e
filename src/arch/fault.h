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

/* Such as `rep movsb` or `rep stosq`, given its first four bytes. */
static inline bool is_repeated_string_instruction(const uint8_t *code)
{
    const uint8_t *at = code + (code[0] == 0x66);
    if (*at != 0xf2 && *at != 0xf3)
        return false;
    at += 1 + (at[1] == 0x66 || (at[1] & 0xf0) == 0x40);
    return *at >= 0xa4 && *at <= 0xaf;
}
