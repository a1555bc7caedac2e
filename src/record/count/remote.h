/* Makes a stopped x86-64 thread do things that the program never asked for. For the tracer's thread
 * alone. On other machines everything here fails. */
#pragma once

#include "base/memory.h"

struct remote_registers {
    uint64_t words[27];
};

struct remote {
    uint32_t tid;
    int memory;                        /* /proc/TID/mem */
    struct remote_registers registers; /* which it gets back */
    uint64_t signal_mask;
    uint64_t call_at; /* a system call instruction */
    bool is_in_exec, has_begun, has_ended, was_told_to_stop;
};

/* The thread must have just made a system call, or be inside an exec that succeeded. It needs
 * remote_close() even after a failure. */
bool remote_open(struct remote *remote, uint32_t tid, bool in_exec);
/* Leaves the thread stopped, with its own registers and signal mask. */
void remote_close(struct remote *remote);

/* The call's result, which is minus an errno after a failure. */
int64_t remote_call(struct remote *remote, long number, const uint64_t arguments[6]);
/* These write to code as well. */
bool remote_read(const struct remote *remote, uint64_t address, void *bytes, size_t size);
bool remote_write(const struct remote *remote, uint64_t address, const void *bytes, size_t size);

/* Whether it was killed meanwhile, which makes everything here fail. */
bool remote_is_dying(const struct remote *remote);

uint64_t remote_gs(const struct remote *remote);
bool remote_set_gs(struct remote *remote, uint64_t base);
/* Those of the call that made a thread, from it or its parent, while the parent is stopped. */
uint64_t remote_clone_flags(const struct remote *remote);

/* Whether a thread that is about to get a signal sent it from a trampoline. */
bool remote_is_summoning(uint32_t tid, int signal);
