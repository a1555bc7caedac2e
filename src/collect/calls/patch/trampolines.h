/* Writes the machine code of a patch plan. Trampolines keep every register but the flags, and work
 * in the red zone without moving the stack pointer, so a signal may come at any point. They make no
 * system call. */
#pragma once

#include "collect/calls/patch/plan.h"

/* The code from an offset up to the next such mark. */
struct trampoline_mark {
    uint32_t offset;
    uint8_t pushed;   /* bytes on the stack that the original instruction has not yet put there */
    bool is_counting; /* dwell's own work */
    /* The instruction that it stands for, or comes before. 0 in code that all functions share,
     * where RDX holds an address in the trampoline that it works for. */
    uint64_t original;
};

struct trampoline_marks VECTOR(struct trampoline_mark);

/* The one that covers an offset. */
const struct trampoline_mark *trampoline_mark_at(const struct trampoline_marks *marks,
                                                 uint64_t offset);

struct placement {
    uint64_t bias;
    uint64_t address;        /* of the trampolines, in the process */
    uint64_t control;        /* the address of the struct count_control */
    uint32_t first_function; /* the number that the plan's first is counted under */
};

/* Gives each window its offsets, and returns the size of all trampolines. */
size_t trampolines_lay_out(struct patch_plan *plan, struct trampoline_marks *marks);
/* False when something is out of a jump's reach. */
bool trampolines_write(struct patch_plan *plan, const struct placement *placement,
                       struct buffer *code);

struct code_patch {
    uint64_t address; /* the file's own */
    uint8_t size, bytes[LONGEST_INSTRUCTION];
};

struct code_patches VECTOR(struct code_patch);

/* The jump that leads into one window's trampoline, from its island if it has one. */
struct code_patch trampoline_patch(const struct patch_window *window,
                                   const struct placement *placement);
/* The jumps that lead into the trampolines, in order of address. */
void trampolines_list_patches(const struct patch_plan *plan, const struct placement *placement,
                              struct code_patches *patches);
