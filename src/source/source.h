/* A source watches the target from threads of its own, and pushes events into a queue. Those
 * threads start with every signal blocked. The recorder leaves SIGCHLD to them. */
#pragma once

#include "base/error.h"
#include "process/events/queue.h"

#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/types.h>

enum target_kind {
    TARGET_LAUNCHED, /* our descendant, held before its exec until the source is open */
    TARGET_PROCESS,  /* running already: the source sends EVENT_FOUND and its mappings */
    TARGET_CGROUP,
    TARGET_MACHINE,
};

struct target {
    enum target_kind kind;
    pid_t pid;
    const char *cgroup;
    bool alone; /* its child processes are not followed */
    /* Of a launched process, once it has been reaped. */
    int wait_status;
    struct rusage usage;
};

/* A perf event to open beside the clock. The source sets the inheritance, the clock, and the
 * sample_type bits for stacks. */
struct extra_event {
    struct perf_event_attr attributes;
    const char *name;
    bool joins_previous; /* is in the group of the event before it */
    bool optional;       /* a refusal is no error */
};

struct source_options {
    struct target *target;
    uint32_t frequency;
    bool paused;
    bool waits;
    uint32_t sharers; /* recorders on this host that share the locked-memory budget; at least 1 */
    const struct extra_event *extra_events;
    size_t extra_event_count;
    struct tracer_hooks *hooks;    /* for the ptrace source; may be NULL */
    struct script_reader *scripts; /* may be NULL */
};

struct source {
    const char *name;
    bool has_kernel_frames;
    bool sees_switches, polls_schedule; /* at most one of them: see enum event_type */

    /* While paused it takes no samples, but still follows threads, processes and mappings. */
    void (*set_paused)(struct source *source, bool paused);
    /* Says whether a thread's last stack needed more than an ordinary copy holds. */
    void (*note_depth)(struct source *source, uint32_t pid, uint32_t tid, bool too_deep);
    /* Asks for a few EVENT_VECTOR_SAMPLEs of a thread, soon. False when none can come. */
    bool (*ask_for_vectors)(struct source *source, uint32_t pid, uint32_t tid);
    /* For how long the events of a series were counting. May be NULL. */
    uint64_t (*running_time)(struct source *source, uint32_t series);
    /* Lets go of the target, pushes what is left, and frees the source. */
    void (*close)(struct source *source);
};

/* error->code is the errno of the refusal. */
MUST_USE struct error *perf_source_open(const struct source_options *options,
                                        struct event_queue *queue, struct source **source);
MUST_USE struct error *ptrace_source_open(const struct source_options *options,
                                          struct event_queue *queue, struct source **source);
