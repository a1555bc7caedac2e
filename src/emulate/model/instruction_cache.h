/* The decoded instructions of one process, by address. Each keeps what the emulated traces that ran
 * it have shown: its addresses, the outcomes of its branch, and its samples. */
#pragma once

#include "base/cursor.h"
#include "emulate/emulator.h"
#include "emulate/model/footprint.h"

struct access_history {
    struct footprint footprint;
    uint64_t address; /* the latest */
    int64_t step;     /* that led to it */
    uint64_t bytes;   /* of the footprint, as last worked out */
    uint64_t spacing; /* from one line that its loop fetches to the next, likewise */
    /* How often a trace kept the step of the one before, and found it at the same offset within
     * that step, as in an array of records; or at another, as in another column. */
    uint32_t same_offsets, new_offsets;
    uint64_t offset, offset_step;
    uint32_t trace;
    uint32_t short_steps, long_steps;
    uint32_t steady_steps; /* long ones that were the same as the one before */
    int64_t stride;        /* the latest of those */
    int64_t shared_stride; /* from one instruction to the next, in a loop that outlasts a trace */
    uint32_t stays;        /* short steps of 0 */
    /* The sum of the short steps; the long ones that went against that, and their sum. */
    int64_t advanced, rewound;
    uint32_t rewinds;
    uint8_t questions;   /* times that it mattered whether its pages are huge */
    bool has_huge_pages; /* as last asked */
    int lingering;       /* above 1 while it stays about where it is, from one sample to the next */
};

/* Whether traces usually run the instruction several times. */
static inline bool history_has_steps(const struct access_history *history)
{
    return history->short_steps || history->long_steps > history->footprint.traces;
}

/* A gather down a column jumps at the end of its lanes, as any such walk does at its last row. */
static inline bool history_is_strided(const struct access_history *history)
{
    return 3 * history->steady_steps > history->long_steps + history->short_steps;
}

static inline int64_t history_step(const struct access_history *history)
{
    return history->shared_stride        ? history->shared_stride
           : history_is_strided(history) ? history->stride
                                         : history->step;
}

static inline bool history_changes_column(const struct access_history *history)
{
    return history->new_offsets > history->same_offsets;
}

struct branch_history {
    uint64_t outcomes;             /* the latest is lowest */
    uint64_t target;               /* the latest */
    uint32_t run, earlier_runs[2]; /* of equal outcomes */
    uint32_t repeats, surprises;   /* runs after a long history that was seen before */
    uint8_t taken_level;
    bool is_hard;
};

struct progress_history {
    uint32_t trace;
    uint32_t index; /* among that trace's series */
    uint32_t forward, backward;
    uint64_t low, high; /* of the values that traces began with */
};

struct decoded_instruction {
    uint64_t address;
    struct operation *operation;
    struct decoded_instruction *next,
        *target;                     /* where it was last seen to fall through and to go */
    struct access_history *accesses; /* NULL until it touches more than the stack */
    struct branch_history branch;
    struct progress_history progress;
    uint32_t samples, traces;
    uint32_t trace;      /* the latest that ran it */
    uint32_t body_index; /* in the body of the trace that is being read, if it is part of that */
    bool in_library;     /* a system library, whose time is its caller's */
};

struct instruction_cache {
    /* The bytes from an address on; none where no file holds them. */
    struct cursor (*code_at)(void *context, uint64_t address, bool *in_library);
    void *context;
    struct map by_address;
};

/* Never NULL: what cannot be decoded is an OPERATION_STOP. */
struct decoded_instruction *instruction_cache_at(struct instruction_cache *instructions,
                                                 uint64_t address);
/* The same, quicker, for where control went from an instruction. */
struct decoded_instruction *instruction_cache_after(struct instruction_cache *instructions,
                                                    struct decoded_instruction *from,
                                                    uint64_t address);
void instruction_cache_free(struct instruction_cache *instructions);

static inline uint64_t decoded_end(const struct decoded_instruction *decoded)
{
    return decoded->address + decoded->operation->size;
}

/* Of a direct branch, jump or call. */
static inline uint64_t decoded_target(const struct decoded_instruction *decoded)
{
    return decoded_end(decoded) + (uint64_t)(int64_t)decoded->operation->distance;
}
