#include "arch/stubs.h"

unsigned stub_alignment(enum machine machine)
{
    return machine == MACHINE_AARCH64 ? 4 : 8;
}

static bool skip(struct cursor *code, const char *bytes)
{
    size_t size = strlen(bytes);
    return cursor_left(code) >= size && !memcmp(code->at, bytes, size) && cursor_bytes(code, size);
}

static uint64_t x86_slot(enum machine machine, struct cursor code, uint64_t address,
                         uint64_t offset_table)
{
    const uint8_t *start = code.at;
    skip(&code, machine == MACHINE_I386 ? "\xf3\x0f\x1e\xfb" : "\xf3\x0f\x1e\xfa"); /* endbr */
    if (skip(&code, "\x41\xbb")) /* mold's mov $index, %r11d */
        cursor_bytes(&code, 4);
    skip(&code, "\xf2"); /* bnd */
    if (machine == MACHINE_I386 && skip(&code, "\xff\xa3"))
        return (uint32_t)(offset_table + cursor_u32(&code));
    if (!skip(&code, "\xff\x25"))
        return 0;
    uint32_t operand = cursor_u32(&code);
    if (machine == MACHINE_I386)
        return operand;
    return address + (uint64_t)(code.at - start) + (uint64_t)(int32_t)operand;
}

/* adrp x16, PAGE; ldr x17, [x16, #OFFSET] */
static uint64_t aarch64_slot(struct cursor code, uint64_t address)
{
    uint32_t adrp = cursor_u32(&code), ldr = cursor_u32(&code);
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    pages = (pages ^ 0x100000) - 0x100000;
    return (address & ~UINT64_C(0xfff)) + (pages << 12) + (ldr >> 10 & 0xfff) * 8;
}

uint64_t stub_slot(enum machine machine, struct cursor code, uint64_t address,
                   uint64_t offset_table)
{
    if (machine == MACHINE_UNKNOWN)
        return 0;
    return machine == MACHINE_AARCH64 ? aarch64_slot(code, address)
                                      : x86_slot(machine, code, address, offset_table);
}
