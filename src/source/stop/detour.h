/* Has a stopped thread make system calls that its program never asked for, and then go on as
 * before.
 *
 * The calls, and the registers to return to, are written below the thread's stack pointer. A small
 * routine in the process works through them. So a detour needs no tracer once it has begun, and a
 * tracer that is still there may end it early, by writing the registers back. */
#pragma once

#include "source/stop/stopped_registers.h"

#include <stddef.h>

enum {
    DETOUR_STEPS = 4,
    DETOUR_BYTES = 768,
};

/* As a step's `least`. */
#define DETOUR_ALWAYS ((int64_t)INT32_MIN)

/* As a step's `sum`: the first argument of the next step. */
#define DETOUR_NEXT_ARGUMENT UINT64_C(1)

/* As the last step's `sum`: the program gets this result, or that of `home` if it is `least`. */
#define DETOUR_INSTEAD UINT64_C(2)

struct detour_step {
    struct call call;
    int64_t least; /* the next step runs only after a result of at least this */
    uint64_t sum;  /* the address of 32 bits that a positive result is added to, or 0 */
};

struct detour {
    struct stopped_registers home; /* to return to */
    struct detour_step steps[DETOUR_STEPS];
    size_t step_count;
    uint64_t result_at; /* as a step's `sum`, adds to the result that the program will see */
    uint64_t room; /* ROUTINE_SIZE bytes of code to run in, or 0 for the process's spare ones */
    uint64_t top;  /* the address at which `bytes` ends */
    size_t used;
    uint8_t bytes[DETOUR_BYTES];
};

/* `home` must be just past a system call, or at the start of a program: the way back uses a
 * register that is dead there. */
void detour_open(struct detour *detour, const struct stopped_registers *home);
/* Returns the address that a copy of the bytes will have, for use as an argument. */
uint64_t detour_put(struct detour *detour, const void *bytes, size_t size);
void detour_add(struct detour *detour, const struct call *call, int64_t least, uint64_t sum);
/* The thread takes the detour when it is resumed. After a failure it goes on as it would have. */
bool detour_begin(struct detour *detour, uint32_t tid);

/* If the thread is in a detour's system call, changes its PC and SP to those of the program. */
void detour_hide(uint32_t tid, struct registers *registers);
