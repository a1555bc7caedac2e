/* A probe is a short emulation forward from a sample. This is what the probes have learnt of one
 * process, and of each of its sampled functions. */
#pragma once

#include "collect/interface/collector.h"
#include "collect/probe/saved_trace.h"

enum {
    SAVED_TRACES = 6
};

/* A function, with the system libraries that it calls. */
struct probed_function {
    module_id module;
    uint64_t bias;
    struct address_range range; /* in the process */
    uint64_t samples, next_sample;
    uint32_t probes, telling_probes; /* the second were of familiar code */
    uint32_t patience;               /* its probes, less some for each that found new code */
    uint32_t fruitless;              /* probes since its speed was last measured */
    uint32_t blind_probes;           /* those that lost their way for want of vector registers */
    uint32_t stopped_probes;         /* those that had them */
    uint32_t probes_described;       /* how many it had when it was last described */
    bool needs_vectors, rewrites_data;
    struct footprint footprint;
    struct saved_trace saved_traces[SAVED_TRACES];
    uint32_t traces_saved;
};

struct probed_process {
    struct collector_host *host;
    uint32_t pid;
    uint64_t samples;
    uint64_t asked_at, unanswered_since; /* for vector registers; the second may be 0 */
    thread_id first_thread;
    struct instruction_cache instructions;
    struct map functions; /* by their start */
    struct map pages;     /* the numbers of those with any of these functions and instructions */
    struct map function_of_stack; /* NULL for a stack that has none */
    struct map callees; /* by the location of an indirect call: the one seen, or NULL for several */
    struct map thread_pointers; /* by tid */
    struct sharing *sharing;    /* NULL while one thread is all that was seen */
};

struct probed_process *probed_process_new(struct collector_host *host, uint32_t pid);
void probed_process_free(struct probed_process *process);

/* That of a stack's innermost function outside the system libraries, or NULL. A sample that
 * landed after an indirect call is the caller's, and gets a row in the table of landings. */
struct probed_function *probed_process_function(struct probed_process *process, stack_id stack);
/* As the hooks of a collector. The second gives false if code that it knows was unloaded. */
void probed_process_keep_rows(struct probed_process *process, struct live_rows *live);
bool probed_process_forget_rows(struct probed_process *process, const struct live_rows *live);
/* Whether any instruction that it has decoded lies there. */
bool probed_process_knows_code(const struct probed_process *process, struct address_range range);
/* Starts the overlay and the emulator on a sample. */
void probed_process_load(struct probed_process *process, const struct probed_function *probed,
                         const struct event *event, struct overlay *memory,
                         struct emulator *emulator);
