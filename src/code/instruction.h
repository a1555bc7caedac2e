/* One machine instruction, as far as control flow and listings need it. */
#pragma once

#include "arch/registers.h"
#include "base/buffer.h"
#include "base/error.h"

enum flow {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_BRANCH, /* to its target, or on */
    FLOW_JUMP,
    FLOW_RETURN,
    FLOW_TRAP,
    FLOW_INVALID, /* bytes that are no known instruction */
};

/* A width that only the running processor knows, as with SVE. */
enum {
    VECTOR_SCALABLE = 1
};

struct instruction {
    uint64_t address;
    const uint8_t *bytes;
    uint64_t target;        /* of a direct call, branch or jump; else 0 */
    uint64_t reference;     /* an address that it names outright, or 0 */
    int64_t immediate;      /* the constant that it compares with or adds */
    uint32_t reads, writes; /* general registers, one bit each */
    uint16_t operation;     /* the decoder's number for the mnemonic */
    uint16_t vector_bits;   /* 0 unless it works on several values at once */
    uint8_t size;
    uint8_t indexed_load; /* the bytes that it loads from an array, or 0 */
    enum flow flow : 8;
    bool is_padding : 1, is_compare : 1, is_add : 1;
    bool is_repeated : 1; /* by a rep prefix */
    bool loads : 1, stores : 1;
    bool reads_flags : 1, writes_flags : 1;
    bool is_page : 1;     /* `reference` is a page, to which a later instruction adds */
    bool below_stack : 1; /* it uses memory under the stack pointer */
};

/* Loads the decoder of a machine. The other calls need this to have succeeded. */
MUST_USE struct error *decoder_prepare(enum machine machine);

/* `size` is at least 1. Unknown bytes give FLOW_INVALID and the machine's smallest size. */
void instruction_decode(enum machine machine, uint64_t address, const uint8_t *bytes, size_t size,
                        struct instruction *instruction);
/* Appends its text: in Intel's syntax on x86. */
void instruction_print(enum machine machine, const struct instruction *instruction,
                       struct buffer *text);

static inline uint64_t instruction_end(const struct instruction *instruction)
{
    return instruction->address + instruction->size;
}

static inline bool instruction_falls_through(const struct instruction *instruction)
{
    return instruction->flow <= FLOW_BRANCH;
}

static inline bool instruction_jumps(const struct instruction *instruction)
{
    return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}
