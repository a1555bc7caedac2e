/* Writes the machine code of a patch plan. Trampolines keep every register but the flags, and work
 * in the red zone without moving the stack pointer, so a signal may come at any point. */
#pragma once

#include "code/patch/plan.h"

/* The signal by which a trampoline calls the tracer, with TALLY_MAGIC in R8. Programs ignore it
 * unless they ask for it, so it is harmless once the tracer has gone. */
#define SUMMONS SIGURG

/* The code from an offset up to the next such mark. */
struct trampoline_mark {
    uint32_t offset;
    uint8_t pushed;    /* bytes on the stack that the original instruction has not yet put there */
    bool is_counting;  /* dwell's own work */
    uint64_t original; /* the instruction that it stands for, or comes before */
};

struct trampoline_marks VECTOR(struct trampoline_mark);

struct placement {
    uint64_t bias;
    uint64_t address;        /* of the trampolines, in the process */
    uint32_t first_function; /* the number that the plan's first is counted under */
};

/* Gives each window its offsets, and returns the size of all trampolines. */
size_t trampolines_lay_out(struct patch_plan *plan, struct trampoline_marks *marks);
/* False when something is out of a jump's reach. */
bool trampolines_write(struct patch_plan *plan, const struct placement *placement,
                       struct buffer *code);

struct code_patch {
    uint64_t address; /* the file's own */
    uint8_t size, bytes[NEAR_JUMP_SIZE];
};

struct code_patches VECTOR(struct code_patch);

/* The jumps that lead into the trampolines, in order of address. */
void trampolines_list_patches(const struct patch_plan *plan, const struct placement *placement,
                              struct code_patches *patches);
