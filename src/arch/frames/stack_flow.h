/* Works out the shape of a frame from x86 code alone, for code without unwind tables and for
 * threads whose frame pointer is not known. Every function gives up rather than guess. */
#pragma once

#include "arch/frames/stack_effect.h"

/* In terms of the registers at the address that was asked about. */
struct frame_shape {
    struct stack_value return_slot;
    bool fp_kept;               /* the register still holds the caller's frame pointer */
    struct stack_value fp_slot; /* otherwise, where that is saved */
    struct stack_value own_fp;  /* the register's value, where it follows from the stack pointer */
};

/* Follows the code on from `address` to a return. */
bool shape_from_exit(const struct code_view *code, uint64_t address, bool after_call,
                     struct frame_shape *shape);
/* Follows every path through the function in [start, end) to `address`. */
bool shape_from_entry(const struct code_view *code, uint64_t start, uint64_t end, uint64_t address,
                      struct frame_shape *shape);
/* For a function that never returns and has no symbol: looks for its entry in [start, end). */
bool shape_from_prologue(const struct code_view *code, uint64_t start, uint64_t end,
                         uint64_t address, bool after_call, struct frame_shape *shape);

/* The end of the straight run of code at an entry point. That is `start` if the code returns: the
 * entry point of a vdso or a library may be an ordinary function. */
uint64_t start_up_code_end(const struct code_view *code, uint64_t start);
