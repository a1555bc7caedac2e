/* A thread's general registers, numbered as DWARF numbers them on its machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum machine {
    MACHINE_UNKNOWN,
    MACHINE_X86_64,
    MACHINE_I386,
    MACHINE_AARCH64,
};

/* AArch64 has the most: x0 to x30, sp, and pc as number 32. */
enum {
    REGISTER_COUNT = 33
};

struct registers {
    enum machine machine;
    uint64_t known; /* bit N is set when value[N] was read */
    uint64_t value[REGISTER_COUNT];
    uint64_t flags; /* RFLAGS or PSTATE */
    bool flags_known;
};

static inline unsigned machine_pc_register(enum machine machine)
{
    return machine == MACHINE_X86_64 ? 16 : machine == MACHINE_I386 ? 8 : 32;
}

static inline unsigned machine_sp_register(enum machine machine)
{
    return machine == MACHINE_X86_64 ? 7 : machine == MACHINE_I386 ? 4 : 31;
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= UINT64_C(1) << number;
}

static inline uint64_t registers_pc(const struct registers *registers)
{
    return registers->value[machine_pc_register(registers->machine)];
}

static inline uint64_t registers_sp(const struct registers *registers)
{
    return registers->value[machine_sp_register(registers->machine)];
}
