/* Where a thread of a Go program keeps its two stacks. It runs goroutines on theirs, and changes to
 * its system stack for C, the vdso and parts of the runtime, which leaves the callers behind. */
#pragma once

#include "process/events/event.h"
#include "source/threads/watch.h"

struct go_thread {
    struct address_range goroutine_stack; /* empty while it runs none */
    struct address_range system_stack;
    bool owns_system_stack; /* Go allocated it; otherwise its bounds are only Go's estimate */
    struct go_context saved;
};

/* For an x86-64 thread that stands still. False unless it is on one of the two stacks. Sets
 * watch->is_go on any machine. */
bool go_thread_read(struct watch *watch, const struct registers *registers,
                    struct go_thread *thread);
