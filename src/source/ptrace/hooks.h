/* Lets another part of dwell change traced threads at the moments when that is safe. The hooks run
 * on the tracer's thread, which may do anything with a stopped thread but must leave it stopped. */
#pragma once

#include "process/procfs.h"

struct tracer_hooks {
    /* The process's old program is gone. Its EVENT_EXEC has not been pushed yet. */
    void (*replaced)(struct tracer_hooks *hooks, uint32_t pid);
    /* It is stopped inside the exec, and its mappings have been pushed. */
    void (*executed)(struct tracer_hooks *hooks, uint32_t pid);
    /* A thread is stopped in the call that made `tid`. Left out if `tid` has stopped before. */
    void (*cloned)(struct tracer_hooks *hooks, uint32_t parent_tid, uint32_t tid);
    /* A thread is stopped for the first time. A new one has run nothing yet. */
    void (*born)(struct tracer_hooks *hooks, uint32_t pid, uint32_t tid);
    /* Called between stops. Lists the running threads that wait for a hook, which are then
     * interrupted. Returns how long the next call may be put off, in nanoseconds. */
    uint64_t (*poll)(struct tracer_hooks *hooks, struct ids *waiting);
    /* A thread is in a PTRACE_EVENT_STOP, for whatever reason. If this returns true, the process's
     * mappings are pushed and `mapped` is called. */
    bool (*interrupted)(struct tracer_hooks *hooks, uint32_t pid, uint32_t tid);
    void (*mapped)(struct tracer_hooks *hooks, uint32_t pid, uint32_t tid);
    /* A signal is about to be delivered. If this returns true, it is dropped. */
    bool (*signalled)(struct tracer_hooks *hooks, uint32_t tid, int signal);
    /* It runs no more of the program's code, or the tracer is letting it go. */
    void (*ended)(struct tracer_hooks *hooks, uint32_t pid, uint32_t tid, bool is_last,
                  bool is_let_go);
};
