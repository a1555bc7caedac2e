/* As much of an x86-64 instruction as is needed to move it elsewhere. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum x86_transfer {
    TRANSFER_NONE,
    TRANSFER_BRANCH,
    TRANSFER_JUMP,
    TRANSFER_CALL,
    TRANSFER_END,   /* a return, or a jump through a register or memory */
    TRANSFER_OTHER, /* it works only where it is */
};

struct x86_length {
    unsigned size;
    unsigned relative_at; /* the offset of a displacement from the next instruction, or 0 */
    enum x86_transfer transfer;
    uint8_t condition;     /* of a branch */
    const uint8_t *target; /* of a direct transfer, or NULL */
    bool is_padding;
};

struct x86_length x86_measure(const uint8_t *code);
