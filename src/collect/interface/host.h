/* All that a collector knows of the recording that it is part of. The recorder is the real host; a
 * test can fill in one of its own. Use it only from a collector's hooks. */
#pragma once

#include "process/stacks.h"
#include "source/source.h"

struct collector_host;

/* What only the host knows. Times named `monotonic` are on CLOCK_MONOTONIC. */
struct collector_host_ops {
    /* Converts to nanoseconds since the run began, which is what rows hold. */
    uint64_t (*time)(const struct collector_host *host, uint64_t monotonic);
    /* A process's mappings at the event being delivered, or NULL for an unknown process. */
    const struct address_space *(*address_space)(const struct collector_host *host, uint32_t pid);
    /* Adds the thread's row if there is none. */
    thread_id (*thread)(struct collector_host *host, uint32_t pid, uint32_t tid,
                        uint64_t monotonic);
    /* For how long a series was counting; series 0 gives the target's CPU time. 0 when unknown. */
    uint64_t (*running_time)(const struct collector_host *host, uint32_t series);
    /* Gives rows at once to the samples that wait for their weights to be scaled. */
    void (*charge_samples)(struct collector_host *host);

    bool (*is_paused)(const struct collector_host *host);
    /* `monotonic` may lie a little in the past, if the events of that time are not delivered. */
    void (*set_paused)(struct collector_host *host, bool paused, uint64_t monotonic);
    /* Has the source sample during pauses too, so that a start can be exact. */
    void (*keep_sampling)(struct collector_host *host);
    /* See struct source. */
    bool (*ask_for_vectors)(struct collector_host *host, uint32_t pid, uint32_t tid);
    /* The monotonic time of the event being delivered. */
    uint64_t (*event_time)(const struct collector_host *host);
};

/* What collectors ask of the launch and of the source. It is read once all of them are open. */
struct collector_requests {
    struct strings environment; /* NAME=VALUE, for a launched program */
    struct VECTOR(struct extra_event) events;
    struct tracer_hooks *tracer; /* makes ptrace the source */
    struct script_reader *scripts;
};

struct collector_host {
    const struct collector_host_ops *ops;
    struct store *store;
    run_id run;
    struct modules *modules;
    struct stacks *stacks;
    struct event_queue *queue; /* what is pushed here comes back to event(), in time order */
    enum target_kind target;
    uint32_t launched;  /* the program's pid from start() on, or 0 */
    const char *source; /* the one that the user asked for, or NULL */
    uint64_t window_ns; /* how much of the run is kept; 0: all */
    struct collector_requests requests;
};

void collector_requests_free(struct collector_requests *requests);

/* These three make requests, so they are for open() alone. */
void host_set_environment(struct collector_host *host, const char *name, const char *value);
/* Adds to LD_PRELOAD, after what the user has there. */
void host_preload(struct collector_host *host, const char *library);
/* Returns the `series` that the event's samples will carry. Only collectors see those samples. */
uint32_t host_add_event(struct collector_host *host, const struct extra_event *event);

static inline uint64_t host_time(const struct collector_host *host, uint64_t monotonic)
{
    return host->ops->time(host, monotonic);
}

/* These see each process as it was at the event being delivered. */
location_id host_location(const struct collector_host *host, uint32_t pid, uint64_t address,
                          bool is_call);
stack_id host_stack(const struct collector_host *host, uint32_t pid,
                    const struct thread_state *state);
/* The variable at an address, as "name" or "name+8", or NULL. The caller frees it. */
char *host_data_name(const struct collector_host *host, uint32_t pid, uint64_t address);
/* The module whose code or data lies at an address, and what was added to its own addresses. */
module_id host_module_at(const struct collector_host *host, uint32_t pid, uint64_t address,
                         uint64_t *bias);
/* The same for a module that is known. False when the process has not mapped it. */
bool host_module_bias(const struct collector_host *host, uint32_t pid, module_id module,
                      uint64_t *bias);
