/* A rule says how to get from a frame to its caller's, at one address: where the canonical frame
 * address (CFA) is, and which registers are saved around it. It is made from DWARF's call frame
 * information, or else from the machine code. */
#pragma once

#include "arch/calling.h"

#include <elfutils/libdw.h>

enum rule_kind {
    RULE_STEP,
    RULE_GUESS,  /* a step by the frame pointer, which nothing shows that this code keeps */
    RULE_ROOT,   /* there is no caller */
    RULE_BOGUS,  /* nothing can return here, so the step that led here was wrong */
    RULE_FORKED, /* a step in the old thread, and the root in the new one */
};

/* What a frame of Go's runtime means for which stack its callers are on. */
enum go_switch {
    GO_NONE,
    GO_BY_FRAME_POINTER, /* that leads back to the goroutine's stack */
    GO_TO_GOROUTINE,     /* the frame is where the goroutine's stack was left */
    GO_TO_SYSTEM,        /* a callback from C, whose frame is where the system stack was left */
    GO_RESUME,           /* the caller is where the goroutine will go on */
    GO_UNSCHEDULE,       /* the goroutine that led here is no longer the thread's */
};

struct saved_register {
    uint32_t number;
    int32_t offset; /* from the CFA */
};

enum {
    COMPUTES_CFA = REGISTER_COUNT
};

struct computed_register {
    struct computed_register *next;
    uint32_t number; /* or COMPUTES_CFA, which comes first */
    size_t length;
    Dwarf_Op operations[];
};

/* What is known of a frame that rests on the frame pointer, for when that was not captured. */
struct fp_recovery {
    bool tried, exact;
    int32_t offset;          /* from the stack pointer, when exact */
    uint64_t function_start; /* or 0 */
};

/* What is known of a frame as a link in a chain of frame pointers. */
struct chain_link {
    bool tried;
    bool is_sound; /* the frame pointer is this frame's own, so the next link is its caller */
    bool is_main, is_start_up;
};

struct rule {
    enum rule_kind kind;
    enum go_switch go_switch;
    bool planted; /* a return address that no call left, so it stands for itself */
    bool signal;  /* the caller was interrupted, and made no call */
    bool sp_lost; /* the CFA is not the caller's stack pointer */
    uint8_t cfa_register, return_register, saved_count;
    int32_t cfa_offset;
    uint64_t kept; /* the registers that hold the caller's values still */
    struct computed_register *computed;
    struct fp_recovery recovery;
    struct chain_link link;
    struct saved_register saved[];
};

/* Then the rule describes the function's frame on the other stack. */
static inline bool rule_switches_stack(const struct rule *rule)
{
    return rule->go_switch >= GO_TO_GOROUTINE && rule->go_switch <= GO_RESUME;
}

/* With room for every register. rule_shrink() gives back what is not used. */
struct rule *rule_new(const struct convention *convention, enum rule_kind kind);
struct rule *rule_shrink(struct rule *rule);
/* NULL when the register is not in a slot of the frame. */
const struct saved_register *rule_find_saved(const struct rule *rule, unsigned number);
void rule_free(struct rule *rule);

/* Each of these gives NULL where it does not apply. */
struct rule *rule_from_cfi(const struct convention *convention, Dwarf_CFI *cfi, uint64_t address);
struct rule *rule_from_trampoline(const struct code_view *code, uint64_t address);
/* From what the code does on its way to a return. */
struct rule *rule_from_exit(const struct code_view *code, uint64_t address, bool is_return);

struct frame_shape;
struct rule *rule_from_shape(const struct convention *convention, const struct frame_shape *shape);
struct rule *rule_from_frame_pointer(const struct convention *convention, enum rule_kind kind);
