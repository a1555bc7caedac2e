/* The decoders behind instruction.h: Zydis for x86, and Capstone, which is loaded on first use, for
 * AArch64. */
#pragma once

#include "code/instruction.h"

MUST_USE struct error *x86_prepare(void);
/* `instruction` comes zeroed but for its address and bytes. */
void x86_decode(enum machine machine, size_t size, struct instruction *instruction);
void x86_print(enum machine machine, const struct instruction *instruction, struct buffer *text);

MUST_USE struct error *aarch64_prepare(void);
void aarch64_decode(size_t size, struct instruction *instruction);
void aarch64_print(const struct instruction *instruction, struct buffer *text);

/* Offsets within an x86-64 instruction, for moving it. 0 where it has no such part. */
struct x86_layout {
    uint8_t modrm;
    uint8_t relative; /* of a 32-bit displacement from the next instruction */
    uint8_t rex;      /* the prefix itself */
    uint8_t opcode;   /* its last byte itself */
    bool uses_segment, uses_stack_pointer, short_addresses;
};

struct x86_layout x86_layout_of(const struct instruction *instruction);
