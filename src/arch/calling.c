#include "arch/calling.h"

#define BIT(number) (UINT64_C(1) << (number))

const struct convention *convention_of(enum machine machine)
{
    static const struct convention x86_64 = {8, 16, 7, 6, 16, BIT(3) | BIT(6) | 0xf000, UINT64_MAX};
    static const struct convention ia32 = {4, 8, 4, 5, 8, BIT(3) | 0xe0, UINT32_MAX};
    static const struct convention aarch64 = {8, 32, 31, 29, 30, BIT(30) - BIT(19), BIT(48) - 1};
    switch (machine) {
    case MACHINE_X86_64:
        return &x86_64;
    case MACHINE_I386:
        return &ia32;
    case MACHINE_AARCH64:
        return &aarch64;
    default:
        return NULL;
    }
}

static bool holds_bytes(const struct code_view *code, uint64_t address, const char *bytes,
                        size_t size)
{
    struct cursor there = code->bytes_at(code->context, address);
    return cursor_left(&there) >= size && !memcmp(there.at, bytes, size);
}

#define HOLDS(code, address, literal) holds_bytes(code, address, literal, sizeof(literal) - 1)

/* The length of `call r/m`, or 0. */
static size_t indirect_call_length(struct cursor bytes)
{
    uint8_t opcode = cursor_u8(&bytes), form = cursor_u8(&bytes);
    unsigned mode = form >> 6, base = form & 7;
    if (opcode != 0xff || (form >> 3 & 7) != 2)
        return 0;
    if (mode == 3)
        return 2;
    bool indexed = base == 4;
    if (indexed)
        base = cursor_u8(&bytes) & 7;
    return 2 + indexed + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

uint64_t direct_callee_before(const struct code_view *code, uint64_t address)
{
    if (code->machine == MACHINE_AARCH64) {
        struct cursor bytes = code->bytes_at(code->context, address - 4);
        uint32_t word = cursor_u32(&bytes);
        uint64_t words = (uint64_t)((word & 0x3ffffff) ^ 0x2000000) - 0x2000000;
        return word >> 26 == 0x25 ? address - 4 + 4 * words : 0;
    }
    struct cursor bytes = code->bytes_at(code->context, address - 5);
    return cursor_u8(&bytes) == 0xe8 ? address + (uint64_t)(int32_t)cursor_u32(&bytes) : 0;
}

bool follows_call(const struct code_view *code, uint64_t address)
{
    if (direct_callee_before(code, address))
        return true;
    if (code->machine == MACHINE_AARCH64) {
        struct cursor bytes = code->bytes_at(code->context, address - 4);
        return (cursor_u32(&bytes) & 0xfefff000) == 0xd63f0000; /* blr, authenticated or not */
    }
    for (size_t length = 2; length <= 7; length++)
        if (indirect_call_length(code->bytes_at(code->context, address - length)) == length)
            return true;
    return false;
}

bool is_planted_root(const struct code_view *code, uint64_t address)
{
    if (code->machine == MACHINE_AARCH64)
        return false;
    bool is_goexit = HOLDS(code, address - 1, "\x90\xe8") && HOLDS(code, address + 5, "\x90");
    /* lea (%esp,%ebx,4), %esp drops the arguments that makecontext pushed. */
    return is_goexit || (code->machine == MACHINE_I386 && HOLDS(code, address, "\x8d\x24\x9c"));
}

bool follows_clone(const struct code_view *code, uint64_t address)
{
    for (uint64_t back = 0; code->machine == MACHINE_X86_64 && back <= 5; back++) {
        uint64_t call = address - back - 2;
        /* glibc: syscall; test %rax, %rax; jl; jz; ret */
        if (HOLDS(code, call, "\x0f\x05\x48\x85\xc0\x7c") && HOLDS(code, call + 7, "\x74\x01\xc3"))
            return true;
        /* musl: syscall; test %eax, %eax; jnz; xor %ebp, %ebp; pop %rdi */
        if (back <= 2 && HOLDS(code, call, "\x0f\x05\x85\xc0\x75") &&
            HOLDS(code, call + 6, "\x31\xed\x5f"))
            return true;
    }
    return false;
}

bool is_thread_root(const struct code_view *code, uint64_t address)
{
    /* Each takes the function from where clone left it, calls it, and goes on to exit. */
    static const struct {
        const char *bytes;
        size_t size;
    } roots[] = {
        [MACHINE_X86_64] = {"\x31\xed\x5f\x41\xff\xd1\x89\xc7\x31\xc0\xb0\x3c\x0f\x05", 14},
        [MACHINE_I386] = {"\x89\xe8\x31\xed\xff\xd0\x89\xc3\x31\xc0\x40\xcd\x80", 13},
        [MACHINE_AARCH64] = {"\xe1\x03\xc1\xa8\x20\0\x3f\xd6\xa8\x0b\x80\xd2\x01\0\0\xd4", 16},
    };
    size_t size = roots[code->machine].size;
    for (uint64_t back = 0; size && back <= size; back++)
        if (holds_bytes(code, address - back, roots[code->machine].bytes, size))
            return true;
    return false;
}

static bool fill_offsets(int32_t offsets[REGISTER_COUNT], int32_t first, int32_t word,
                         const uint8_t *order, size_t count)
{
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        offsets[i] = -1;
    for (size_t i = 0; i < count; i++)
        offsets[order ? order[i] : i] = first + (int32_t)i * word;
    return true;
}

bool signal_frame_at(const struct code_view *code, uint64_t address,
                     int32_t offsets[REGISTER_COUNT])
{
    static const uint8_t x86_64_order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5,
                                           4, 6, 3,  1,  0,  2,  7,  16};
    /* The stack pointer stands in for the trap number and error code, and is set again after. */
    static const uint8_t ia32_order[] = {7, 6, 5, 4, 3, 2, 1, 0, 4, 4, 8, 4, 4, 4};
    enum {
        X86_64_REGISTERS = 40,
        IA32_REGISTERS = 16,
        IA32_RT_CONTEXT = 12 + 128 + 20,
        AARCH64_REGISTERS = 128 + 176 + 8,
    };
    /* The thread may be at any of the trampoline's instructions, or in its system call. */
    for (uint64_t back = 0; back <= 9; back++) {
        uint64_t start = address - back;
        if (code->machine == MACHINE_X86_64 && (back == 0 || back == 7 || back == 9) &&
            HOLDS(code, start, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"))
            return fill_offsets(offsets, X86_64_REGISTERS, 8, x86_64_order, LENGTH(x86_64_order));
        if (code->machine == MACHINE_AARCH64 && back % 4 == 0 &&
            HOLDS(code, start, "\x68\x11\x80\xd2\x01\0\0\xd4"))
            return fill_offsets(offsets, AARCH64_REGISTERS, 8, NULL, REGISTER_COUNT);
        if (code->machine != MACHINE_I386)
            continue;
        if (back <= 7 && HOLDS(code, start, "\xb8\xad\0\0\0\xcd\x80"))
            return fill_offsets(offsets, IA32_RT_CONTEXT + IA32_REGISTERS, 4, ia32_order,
                                LENGTH(ia32_order));
        /* This one begins by popping the signal's number. */
        if (back <= 8 && HOLDS(code, start, "\x58\xb8\x77\0\0\0\xcd\x80"))
            return fill_offsets(offsets, IA32_REGISTERS + (back ? 0 : 4), 4, ia32_order,
                                LENGTH(ia32_order));
    }
    return false;
}
