/* A form is a decoded x86-64 instruction, with only what is needed to emulate it. */
#pragma once

#include "emulate/emulator.h"

enum general_register {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    BASE_RIP = SLOT_COUNT,
    NO_REGISTER,
};

enum operand_type {
    OPERAND_OTHER, /* a register that is never known */
    OPERAND_GENERAL,
    OPERAND_HIGH_BYTE,
    OPERAND_VECTOR,
    OPERAND_MASK,
    OPERAND_MEMORY,
    OPERAND_IMMEDIATE,
};

struct operand {
    uint8_t type, slot, size;
};

struct form;
typedef void semantics(struct emulator *emulator, const struct form *form);

struct form {
    struct operation operation;
    semantics *run;
    int64_t immediate, displacement;
    struct operand operands[5]; /* as written, without the mask of AVX-512 */
    uint8_t count;              /* of the operands before any immediate */
    uint8_t variant, element;   /* from its rule */
    uint8_t base, index, index_width, scale, memory_size;
    uint8_t mask;  /* the slot of its write mask, or 0 */
    uint8_t width; /* of its widest vector register */
    uint16_t mnemonic;
    uint16_t flags_written;
    bool loads : 1, stores : 1, thread_local : 1, short_address : 1;
    bool clears_upper : 1, zeroes_masked : 1, broadcasts : 1;
    bool has_equal_sources : 1;
};

/* For every other instruction: it makes its accesses, and its results are unknown. */
semantics run_unknown;
/* Sets the latency, the occupancy and the count of floating-point operations. */
void form_estimate_cost(struct form *form, const char *mnemonic);
