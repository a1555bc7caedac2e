/* What is known of one process that is being probed, and of each of its sampled functions. */
#pragma once

#include "collect/interface/collector.h"
#include "collect/probe/specimen.h"

enum {
    SPECIMENS = 6
};

/* A function, with the system libraries that it calls. */
struct region {
    module_id module;
    uint64_t bias;
    struct address_range range; /* in the process */
    uint64_t samples, next_sample;
    uint32_t probes;
    uint32_t patience;  /* its probes, less some for each that found new code */
    uint32_t fruitless; /* probes since its speed was last measured */
    bool needs_vectors, rewrites_data;
    struct footprint footprint;
    struct specimen specimens[SPECIMENS];
    uint32_t specimens_taken;
};

struct subject {
    struct collector_host *host;
    uint32_t pid;
    uint64_t samples;
    thread_id first_thread;
    struct spots spots;
    struct map regions;         /* by their start */
    struct map region_of_stack; /* NULL for a stack that has none */
    struct map thread_pointers; /* by tid */
    struct sharing *sharing;    /* NULL while one thread is all that was seen */
};

struct subject *subject_new(struct collector_host *host, uint32_t pid);
void subject_free(struct subject *subject);

/* That of a stack's innermost function outside the system libraries, or NULL. */
struct region *subject_region(struct subject *subject, stack_id stack);
/* Lists the stacks that it may yet put in a row, and forgets the others. */
void subject_keep_stacks(struct subject *subject, struct row_ids *kept);
/* Whether any instruction that it has decoded lies there. */
bool subject_knows_code(const struct subject *subject, struct address_range range);
/* Starts the overlay and the emulator on a sample. */
void subject_load(struct subject *subject, const struct region *region, const struct event *event,
                  struct overlay *memory, struct emulator *emulator);
