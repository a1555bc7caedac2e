/* What one x86 instruction does to the stack and frame pointers, and where control goes next. */
#pragma once

#include "arch/calling.h"

enum stack_base {
    BASE_UNKNOWN,
    BASE_SP,
    BASE_FP,
    BASE_LOADED, /* the word in a slot */
};

/* A value, in terms of the registers at the place where an analysis began. */
struct stack_value {
    enum stack_base base;
    int64_t offset;
};

struct stack_state {
    struct stack_value sp, fp;
    struct stack_value loaded_from; /* the slot, when `fp` is BASE_LOADED */
    struct stack_value stored_at;   /* where the first frame pointer was stored */
};

enum control {
    CONTROL_NEXT,
    CONTROL_PADDING,
    CONTROL_CALL,
    CONTROL_BRANCH,
    CONTROL_JUMP,
    CONTROL_COMPUTED_JUMP,
    CONTROL_RETURN, /* or a jump through a linkage slot, which leaves the function too */
    CONTROL_STOP,   /* a trap, or bytes that are no instruction */
};

struct control_transfer {
    enum control control;
    uint64_t next, target;
};

static inline bool stack_values_equal(struct stack_value a, struct stack_value b)
{
    return a.base == b.base && (a.base == BASE_UNKNOWN || a.offset == b.offset);
}

struct control_transfer stack_effect(const struct code_view *code, uint64_t address,
                                     struct stack_state *state);
