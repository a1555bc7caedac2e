/* The instructions that follow a sample, as the emulator ran them. The other files of this folder
 * each read a trace, and note in it what they find. */
#pragma once

#include "base/random.h"
#include "base/vector.h"
#include "elf/module.h"
#include "emulate/model/instruction_cache.h"
#include "store/tables/causes/data_field.h"
#include "store/tables/causes/probe.h"

struct traced_step {
    struct decoded_instruction *decoded;
    uint64_t value; /* its address in memory, or else the register that it updated; 0: neither */
    uint32_t first_access;
    uint32_t tested; /* with tests_data: that load, counted from 1 */
    uint8_t access_count;
    bool is_owned;     /* by the sampled function, or a system library that this called */
    bool is_undecided; /* a branch on something unknown; the trace takes one way at random */
    bool has_unknown_address;
    bool tests_data;       /* a branch on what was loaded from beyond the stack */
    bool has_data_address; /* its address comes from such a load */
    bool is_mispredicted;
};

struct traced_access {
    struct access at;
    uint64_t bits; /* of a load; see struct step_effects */
    uint32_t step;
    uint32_t producer; /* of a load: the latest store to any of its bytes, counted from 1 */
    uint32_t line;     /* among the trace's lines */
    bool on_stack;
    bool is_torn; /* it needs more than its producer stored, so that cannot be forwarded to it */
    enum field_use use;
    enum access_pattern pattern; /* PATTERN_NONE unless it brings its line from beyond level 1 */
    float latency, transfer;     /* extra cycles: until it has its data, and of the bus */
};

/* Each mask has one bit for each byte. */
struct traced_line {
    uint64_t address;
    uint64_t read, written, used;
    bool is_fetched;
    const struct line_user *rival; /* another thread that contends for it */
};

/* The registers before the first run of one of the function's instructions. */
struct snapshot {
    struct decoded_instruction *decoded;
    struct registers registers;
};

struct snapshots VECTOR(struct snapshot);

/* The latest store to each byte of a line, counted from 1. */
struct stored_line {
    uint64_t address;
    uint16_t stores[LINE_SIZE];
};

enum {
    /* So many instructions from the target of an indirect call on are the caller's. */
    LANDING_LENGTH = 3
};

struct trace {
    uint32_t number; /* from 1 */
    struct VECTOR(struct traced_step) steps;
    struct VECTOR(struct traced_access) accesses;
    struct VECTOR(struct traced_line) lines; /* beyond the stack */
    struct VECTOR(struct stored_line) stored;
    struct snapshots snapshots;
    uint32_t unknowns;  /* undecided branches, and unknown addresses */
    bool is_cut;        /* it ended early, for want of something unknown */
    bool needs_vectors; /* it read a vector register as that was at the sample */
    bool ends_at_call;
    struct system_call call;
};

struct trace_request {
    struct instruction_cache *instructions;
    struct address_range function;
    uint32_t length;
    struct random *random;
};

/* Replaces the trace with one from the emulator's state. */
void trace_run(struct trace *trace, struct emulator *emulator, const struct overlay *memory,
               const struct trace_request *request);
void trace_free(struct trace *trace);

/* `access` points at each of a step's accesses in turn. */
#define step_for_each_access(access, trace, step)                                                  \
    for (struct traced_access *access = (trace)->accesses.items + (step)->first_access,            \
                              *end_ = access + (step)->access_count;                               \
         access < end_; access++)

static inline uint64_t access_line_mask(struct access access)
{
    return low_bits(access.size) << access.address % LINE_SIZE;
}
