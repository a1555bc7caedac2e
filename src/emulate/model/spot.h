/* The instructions of one process that were emulated, each with what its traces have shown. */
#pragma once

#include "base/cursor.h"
#include "emulate/emulator.h"
#include "emulate/model/footprint.h"

struct access_history {
    struct footprint footprint;
    uint64_t address; /* the latest */
    int64_t step;     /* that led to it */
    uint64_t bytes;   /* of the footprint, as last worked out */
    uint32_t trace;
    uint32_t short_steps, long_steps;
    int lingering; /* above 1 while it stays about where it is, from one sample to the next */
};

/* Whether any trace has run the instruction twice. */
static inline bool history_has_steps(const struct access_history *history)
{
    return history->short_steps || history->long_steps;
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
};

struct spot {
    uint64_t address;
    struct operation *operation;
    struct spot *next, *target;      /* where it was last seen to fall through and to go */
    struct access_history *accesses; /* NULL until it touches more than the stack */
    struct branch_history branch;
    struct progress_history progress;
    uint32_t samples, traces;
    uint32_t trace;        /* the latest that ran it */
    uint32_t runs, misses; /* scratch for whoever is reading a trace */
    float cost;
    bool in_library; /* a system library, whose time is its caller's */
};

struct spots {
    /* The bytes from an address on; none where no file holds them. */
    struct cursor (*code_at)(void *context, uint64_t address, bool *in_library);
    void *context;
    struct map by_address;
};

/* Never NULL: what cannot be decoded is an OPERATION_STOP. */
struct spot *spots_at(struct spots *spots, uint64_t address);
/* The same, quicker, for where control went from a spot. */
struct spot *spots_after(struct spots *spots, struct spot *from, uint64_t address);
void spots_free(struct spots *spots);

static inline uint64_t spot_end(const struct spot *spot)
{
    return spot->address + spot->operation->size;
}

/* Of a direct branch, jump or call. */
static inline uint64_t spot_target(const struct spot *spot)
{
    return spot_end(spot) + (uint64_t)(int64_t)spot->operation->distance;
}
