#include "arch/jump.h"

#define ENDBR64 0xfa1e0ff3
#define BTI_C 0xd503245f

uint64_t direct_jump_target(const struct code_view *code, uint64_t address)
{
    struct cursor bytes = code->bytes_at(code->context, address);
    if (cursor_u32(&bytes) == (code->machine == MACHINE_AARCH64 ? BTI_C : ENDBR64))
        address += 4;
    bytes = code->bytes_at(code->context, address);
    if (code->machine == MACHINE_AARCH64) {
        uint32_t word = cursor_u32(&bytes);
        uint64_t words = (uint64_t)((word & 0x3ffffff) ^ 0x2000000) - 0x2000000;
        return word >> 26 == 0x05 ? address + 4 * words : 0;
    }
    uint8_t operation = cursor_u8(&bytes);
    return operation == 0xe9   ? address + 5 + (uint64_t)(int32_t)cursor_u32(&bytes)
           : operation == 0xeb ? address + 2 + (uint64_t)(int8_t)cursor_u8(&bytes)
                               : 0;
}
