/* What a short emulation from one sample showed. It covers the sampled function and the system
 * libraries that this called. Cycles are those of a model of a core. */
#pragma once

#include "store/tables/stack.h"
#include "store/tables/thread.h"

/* Properties of a run. */
#define PROPERTY_CACHE "cache_bytes_%u" /* by level, from 1 */
#define PROPERTY_CLOCK "cycles_a_second"
#define PROPERTY_MEMORY_CEILING "most_bytes_a_second" /* these two are of one core */
#define PROPERTY_FLOPS_CEILING "most_flops"           /* on doubles */
#define PROPERTY_NO_PROBE "no_probe"                  /* its text says why nothing was emulated */
#define PROPERTY_UNOPTIMISED "unoptimised" /* its text is a source file that was compiled so */

enum {
    CACHE_LEVELS = 3,
    /* A larger cache serves dozens of cores, which a guest does not even see. */
    MOST_CACHED_FOR_A_CORE = 16 << 20,
    UNFAMILIAR = 3, /* until then, emulations only teach what the later ones need */
};

/* Data is worth shrinking when at most this share of its bytes is computed with. */
#define WASTEFUL 0.6

enum access_pattern {
    PATTERN_NONE,
    PATTERN_STREAM,    /* in steps that a prefetcher follows */
    PATTERN_STRIDED,   /* in equal steps that are too long for that */
    PATTERN_SCATTERED, /* in no order */
    PATTERN_DEPENDENT, /* each address comes from a load that missed */
    PATTERN_COUNT,
};

/* What lies just before the sampled instruction, as bits. A row that `has_remedies` counts many
 * samples in place of the first three. */
enum sample_position {
    POSITION_SEEN = 1, /* the emulation came by there again, so the others are known */
    POSITION_AFTER_MISS = 2,
    POSITION_AFTER_DATA_BRANCH = 4, /* one that depends on loaded data, and goes either way */
    POSITION_AFTER_SYSTEM_CALL = 8, /* needs no POSITION_SEEN; never set on a kernel's sample */
};

/* The ways in which a trace is timed again, each with one cost taken away. */
enum remedy {
    REMEDY_VECTORS,    /* several turns of the loop in each instruction */
    REMEDY_CHAINS,     /* several independent chains in place of one */
    REMEDY_DIVISIONS,  /* multiplications in their place */
    REMEDY_PREDICTED,  /* no mispredictions */
    REMEDY_SHRUNK,     /* only the bytes that matter are fetched */
    REMEDY_REORDERED,  /* the data is visited in the order in which it lies */
    REMEDY_PREFETCHED, /* lines are asked for long before they are needed */
    REMEDY_HUGE_PAGES, /* no misses of the TLB */
    REMEDY_COUNT,
};

/* Cycles, as in a probe's own four. All 0 where a remedy does not apply. */
struct probe_timing {
    uint32_t compute, branches, memory, slow_memory;
};

struct probe {
    uint64_t time_ns;
    uint64_t working_set; /* bytes, of the function */
    uint64_t call_size;   /* the bytes that the system call asks for, plus one; 0: not known */
    thread_id thread;
    stack_id stack;
    uint32_t familiarity; /* in how many emulations its instructions have run, on average */

    uint32_t instructions, packed_instructions, frame_accesses;
    uint32_t flops, single_flops; /* floating-point operations; those of them in single precision */
    uint32_t compute_cycles, memory_cycles, branch_cycles, sharing_cycles;
    uint32_t slow_memory_cycles; /* memory_cycles, with less cache and slower memory than usual */
    uint32_t doubtful_cycles; /* more branch_cycles, if the data that it rewrites was in disorder */
    uint32_t unknown_cycles;  /* what unknown addresses and branches, and scatters, could add */
    uint32_t spin_cycles, division_cycles, atomic_cycles; /* parts of compute_cycles */
    uint32_t
        measured_cycles; /* by how far loop counters moved until the next sample; 0: not known */
    uint32_t position;   /* enum sample_position */
    /* All samples so far on its instructions; those of them just after a miss, and just after a
     * hard branch; and the parts of compute_cycles that would be sampled in those places too. */
    uint32_t samples, samples_after_miss, samples_after_branch;
    uint32_t cycles_after_miss, cycles_after_branch;

    location_id access; /* the one that costs most */
    enum access_pattern pattern;
    uint32_t stride;
    uint32_t fetched_lines, used_bytes, copied_bytes; /* the bytes are of those lines */
    uint32_t streamed_lines;            /* those of them that come in order from beyond level 2 */
    uint32_t value_bytes, needed_bytes; /* of the integers that REMEDY_SHRUNK narrows; or 0 */
    bool changes_column; /* its strided accesses have begun at several offsets within a stride */
    bool walks_list;     /* each missing load gives the address of the next */

    location_id branch; /* the one that is mispredicted most, or that precedes the sample */
    uint32_t branch_runs, branch_misses;
    bool is_indirect_branch;
    bool tests_kind;    /* several branches tell which of a few small values one load gave */
    bool rewrites_data; /* it changes what its branches test, so they were emulated on later data */

    location_id chain, division; /* the slowest link of a dependence chain; the chief division */
    bool chain_is_in_memory;     /* a link loads what the turn before stored beyond the stack */
    bool chain_is_recurrence;    /* it is no sum or the like, and so cannot be split */
    bool has_fixed_divisor;
    bool has_remedies; /* false in a recording from before they were timed */
    struct probe_timing remedies[REMEDY_COUNT];

    bool makes_call; /* it ended at a system call, or began in one */
    text_id call;
};

#define REMEDY_FIELDS(remedy)                                                                      \
    FIELD_NUMBER(remedies[remedy].compute), FIELD_NUMBER(remedies[remedy].branches),               \
        FIELD_NUMBER(remedies[remedy].memory), FIELD_NUMBER(remedies[remedy].slow_memory)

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
      FIELD_NUMBER(makes_call), FIELD_TEXT(call), FIELD_NUMBER(flops), FIELD_NUMBER(single_flops),
      FIELD_NUMBER(streamed_lines), FIELD_NUMBER(chain_is_in_memory),
      FIELD_NUMBER(slow_memory_cycles), FIELD_NUMBER(doubtful_cycles), FIELD_NUMBER(samples),
      FIELD_NUMBER(samples_after_miss), FIELD_NUMBER(samples_after_branch),
      FIELD_NUMBER(cycles_after_miss), FIELD_NUMBER(cycles_after_branch), FIELD_NUMBER(value_bytes),
      FIELD_NUMBER(needed_bytes), FIELD_NUMBER(walks_list), FIELD_NUMBER(changes_column),
      FIELD_NUMBER(tests_kind), FIELD_NUMBER(has_fixed_divisor), FIELD_NUMBER(has_remedies),
      FIELD_ROW(chain, location), FIELD_ROW(division, location), REMEDY_FIELDS(REMEDY_VECTORS),
      REMEDY_FIELDS(REMEDY_CHAINS), REMEDY_FIELDS(REMEDY_DIVISIONS),
      REMEDY_FIELDS(REMEDY_PREDICTED), REMEDY_FIELDS(REMEDY_SHRUNK),
      REMEDY_FIELDS(REMEDY_REORDERED), REMEDY_FIELDS(REMEDY_PREFETCHED),
      REMEDY_FIELDS(REMEDY_HUGE_PAGES), FIELD_NUMBER(chain_is_recurrence));
