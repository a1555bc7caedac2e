/* Works out the shape of a frame from AArch64 code alone, as the vdso has no unwind tables. */
#pragma once

#include "arch/frames/stack_effect.h"

/* Where a register's value for the caller is now. */
struct aarch64_saved {
    bool is_kept;            /* in the register itself */
    struct stack_value slot; /* otherwise here, if that is known */
};

/* In terms of the registers at the address that was asked about. */
struct aarch64_frame {
    struct stack_value caller_sp;
    struct aarch64_saved fp, link;
};

/* Follows the code on from `address` to a return, and gives up rather than guess. */
bool aarch64_frame_from_exit(const struct code_view *code, uint64_t address, bool after_call,
                             struct aarch64_frame *frame);

/* The end of the straight run of code at a program's entry point, or `start` if it returns. */
uint64_t aarch64_start_up_end(const struct code_view *code, uint64_t start);

/* Whether this is in a stub of a linkage table, which leaves the link register alone. The one that
 * leads to the dynamic loader has pushed `size` bytes. */
bool aarch64_stub_frame(const struct code_view *code, uint64_t address, unsigned *size);
