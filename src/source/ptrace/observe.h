/* Turns a traced thread's CPU and waiting times, and its samples, into events for the recorder. */
#pragma once

#include "process/events/event.h"

struct tracer;
struct traced_thread;

/* The kernel's split of a process's CPU time, as last passed on. */
struct process_times {
    uint64_t user_ns, system_ns;
    uint64_t read_at;
};

/* Pushes the time that has passed since it was last settled. `last` keeps none in reserve. */
void observe_settle(struct tracer *tracer, struct traced_thread *thread, uint64_t now, bool last);
/* The last settlement, of a thread that may be running. */
void observe_close(struct tracer *tracer, struct traced_thread *thread);
/* Its time counts from here, after a pause or an attach. */
void observe_reopen(struct tracer *tracer, struct traced_thread *thread);
/* The time that a thread has used since its PTRACE_EVENT_EXIT, as to free its memory. Reaping it
 * takes that total away. */
void observe_exiting(struct tracer *tracer, struct traced_thread *thread);

/* For these two, `has_mappings` says that the mappings were read while the thread stood still. */
void observe_off_cpu_sample(struct tracer *tracer, struct traced_thread *thread,
                            struct event *off_cpu, bool has_mappings);
/* Takes a sample or an off-CPU sample. */
void observe_submit(struct tracer *tracer, struct traced_thread *thread, struct event *event,
                    bool has_mappings);
