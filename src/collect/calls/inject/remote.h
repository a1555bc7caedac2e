/* What counting does to a stopped x86-64 thread. Each step leaves the program whole, should the
 * tracer die. For the tracer's thread alone. On other machines everything here fails. */
#pragma once

#include "source/stop/stopped_registers.h"

#include <stddef.h>

struct remote {
    uint32_t tid;
    int memory; /* /proc/TID/mem */
    struct stopped_registers registers;
    bool is_in_group_stop;
};

/* These need remote_close() even after a failure. */
bool remote_open(struct remote *remote, uint32_t tid);
/* Takes a thread from PTRACE_EVENT_EXEC to its program's first instruction. */
bool remote_open_in_exec(struct remote *remote, uint32_t tid);
void remote_close(struct remote *remote);

/* The call's result, which is minus an errno after a failure. The thread must be new, in a new
 * program or spinning, and not sandboxed. */
int64_t remote_system_call(const struct remote *remote, long number,
                           const uint64_t arguments[CALL_ARGUMENTS]);
/* Has the only thread of a new program map an empty memory file, of which it keeps no descriptor.
 * Returns dwell's own, or -1. */
int remote_map_new_file(const struct remote *remote, uint64_t size, uint64_t *address);

/* These write to code as well. */
bool remote_read(const struct remote *remote, uint64_t address, void *bytes, size_t size);
bool remote_write(const struct remote *remote, uint64_t address, const void *bytes, size_t size);
/* If the tracer dies meanwhile, the thread makes the call `undo`, from code that is put at `room`.
 */
bool remote_write_or_undo(const struct remote *remote, uint64_t address, const void *bytes,
                          size_t size, const struct call *undo, uint64_t room);

/* Whether it was killed meanwhile, which makes everything here fail. */
bool remote_is_dying(const struct remote *remote);
/* Whether it is waiting for the tracer in a trampoline. Give the address of its count_control. */
bool remote_is_spinning(const struct remote *remote, uint64_t control);

uint64_t remote_gs(const struct remote *remote);
bool remote_set_gs(struct remote *remote, uint64_t base);
/* Whether the call that made a thread surely had CLONE_VM. From it or its parent, while the parent
 * is stopped. */
bool remote_clone_shares_memory(const struct remote *remote);
