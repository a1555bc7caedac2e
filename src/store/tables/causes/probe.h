/* What a short emulation from one sample showed. It covers the sampled function and the system
 * libraries that this called. Cycles are those of a model of a core. */
#pragma once

#include "store/tables/stack.h"
#include "store/tables/thread.h"

/* Properties of a run. */
#define PROPERTY_CACHE "cache_bytes_%u"    /* by level, from 1 */
#define PROPERTY_NO_PROBE "no_probe"       /* its text says why nothing was emulated */
#define PROPERTY_UNOPTIMISED "unoptimised" /* its text is a source file that was compiled so */

enum {
    CACHE_LEVELS = 3,
    /* A larger cache serves dozens of cores, which a guest does not even see. */
    MOST_CACHED_FOR_A_CORE = 16 << 20,
    UNFAMILIAR = 3, /* until then, emulations only teach what the later ones need */
};

enum access_pattern {
    PATTERN_NONE,
    PATTERN_STREAM,    /* in steps that a prefetcher follows */
    PATTERN_STRIDED,   /* in equal steps that are too long for that */
    PATTERN_SCATTERED, /* in no order */
    PATTERN_DEPENDENT, /* each address comes from a load that missed */
    PATTERN_COUNT,
};

/* What lies just before the sampled instruction, as bits. */
enum sample_position {
    POSITION_SEEN = 1, /* the emulation came by there again, so the others are known */
    POSITION_AFTER_MISS = 2,
    POSITION_AFTER_DATA_BRANCH = 4, /* one that depends on loaded data, and goes either way */
    POSITION_AFTER_SYSTEM_CALL = 8, /* needs no POSITION_SEEN; never set on a kernel's sample */
};

struct probe {
    uint64_t time_ns;
    uint64_t working_set; /* bytes, of the function */
    uint64_t call_size;   /* the bytes that the system call asks for, plus one; 0: not known */
    thread_id thread;
    stack_id stack;
    uint32_t familiarity; /* in how many emulations its instructions have run, on average */

    uint32_t instructions, packed_instructions, frame_accesses;
    uint32_t compute_cycles, memory_cycles, branch_cycles, sharing_cycles;
    uint32_t unknown_cycles; /* what unknown addresses and branches, and scatters, could add */
    uint32_t spin_cycles, division_cycles, atomic_cycles; /* parts of compute_cycles */
    uint32_t
        measured_cycles; /* by how far loop counters moved until the next sample; 0: not known */
    uint32_t position;   /* enum sample_position */

    location_id access; /* the one that costs most */
    enum access_pattern pattern;
    uint32_t stride;
    uint32_t fetched_lines, used_bytes, copied_bytes; /* the bytes are of those lines */

    location_id branch; /* the one that is mispredicted most, or that precedes the sample */
    uint32_t branch_runs, branch_misses;
    bool is_indirect_branch;
    bool rewrites_data; /* it changes what its branches test, so they were emulated on later data */

    bool makes_call; /* it ended at a system call, or began in one */
    text_id call;
};

TABLE(probe, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_NUMBER(working_set), FIELD_NUMBER(call_size),
      FIELD_ROW(thread, thread), FIELD_ROW(stack, stack), FIELD_NEAR(familiarity),
      FIELD_NUMBER(instructions), FIELD_NUMBER(packed_instructions), FIELD_NUMBER(frame_accesses),
      FIELD_NUMBER(compute_cycles), FIELD_NUMBER(memory_cycles), FIELD_NUMBER(branch_cycles),
      FIELD_NUMBER(sharing_cycles), FIELD_NUMBER(unknown_cycles), FIELD_NUMBER(spin_cycles),
      FIELD_NUMBER(division_cycles), FIELD_NUMBER(atomic_cycles), FIELD_NUMBER(measured_cycles),
      FIELD_NUMBER(position), FIELD_ROW(access, location), FIELD_NUMBER(pattern),
      FIELD_NUMBER(stride), FIELD_NUMBER(fetched_lines), FIELD_NUMBER(used_bytes),
      FIELD_NUMBER(copied_bytes), FIELD_ROW(branch, location), FIELD_NUMBER(branch_runs),
      FIELD_NUMBER(branch_misses), FIELD_NUMBER(is_indirect_branch), FIELD_NUMBER(rewrites_data),
      FIELD_NUMBER(makes_call), FIELD_TEXT(call));
