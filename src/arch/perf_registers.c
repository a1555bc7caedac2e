#include "arch/perf_registers.h"

#include <linux/perf_event.h>

enum {
    UNUSED = -1,
    FLAGS = -2,
    X86_BITS = 24
};

/* In perf's order: ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8-r15. */
static const int x86_64_numbers[X86_BITS] = {
    0,      3,      2,      1,      4, 5, 6,  7,  16, FLAGS, UNUSED, UNUSED,
    UNUSED, UNUSED, UNUSED, UNUSED, 8, 9, 10, 11, 12, 13,    14,     15};
static const int i386_numbers[] = {0, 3, 1, 2, 6, 7, 5, 4, 8, FLAGS};

enum machine machine_native(void)
{
#if defined(__x86_64__)
    return MACHINE_X86_64;
#elif defined(__aarch64__)
    return MACHINE_AARCH64;
#else
#error "dwell runs on x86-64 and AArch64"
#endif
}

uint64_t perf_registers_mask(enum machine kernel)
{
    /* x86-64 refuses the segment registers. */
    return kernel == MACHINE_AARCH64 ? (UINT64_C(1) << REGISTER_COUNT) - 1 : 0xff03ff;
}

static int dwarf_number(enum machine machine, unsigned bit)
{
    switch (machine) {
    case MACHINE_X86_64:
        return bit < LENGTH(x86_64_numbers) ? x86_64_numbers[bit] : UNUSED;
    case MACHINE_I386:
        return bit < LENGTH(i386_numbers) ? i386_numbers[bit] : UNUSED;
    case MACHINE_AARCH64:
        return bit < REGISTER_COUNT ? (int)bit : UNUSED;
    default:
        return UNUSED;
    }
}

void perf_registers_read(struct cursor *cursor, enum machine kernel, uint64_t mask,
                         struct registers *registers)
{
    uint64_t abi = cursor_u64(cursor);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    bool narrow = abi == PERF_SAMPLE_REGS_ABI_32;
    registers->machine = !narrow                     ? kernel
                         : kernel == MACHINE_AARCH64 ? MACHINE_UNKNOWN
                                                     : MACHINE_I386;
    for (; mask; mask &= mask - 1) {
        uint64_t value = cursor_u64(cursor);
        int number = dwarf_number(registers->machine, (unsigned)__builtin_ctzll(mask));
        if (number >= 0) {
            registers_set(registers, (unsigned)number, narrow ? (uint32_t)value : value);
        } else if (number == FLAGS) {
            registers->flags = value;
            registers->flags_known = true;
        }
    }
}
