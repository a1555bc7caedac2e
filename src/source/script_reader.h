/* An interpreter keeps its script's frames on the heap, where they are gone a moment after a
 * sample. So a source has them read while the thread is stopped or blocked, and they reach a frame
 * provider as the `script` of the thread's state. Any thread may call these, but only one
 * reads stopped threads. */
#pragma once

#include "base/buffer.h"
#include "process/events/event.h"
#include "source/threads/watch.h"

enum script_reading {
    SCRIPT_ABSENT,
    SCRIPT_READ,
    SCRIPT_CHANGING, /* the thread was caught halfway through a change to its frames */
};

struct named_lock {
    const char *name; /* lives for ever */
    uint64_t address;
    uint32_t holder; /* a tid, or 0 */
};

struct script_reader {
    /* Knows of every event that has been pushed. */
    bool (*has_interpreter)(struct script_reader *reader, uint32_t pid);
    /* The registers of a thread that has stopped can be had only once it has left its core. This
     * uses that time, for a `read` that follows with `has_early_copy` set. */
    void (*copy_early)(struct script_reader *reader, const struct watch *watch);
    /* `stacks` were copied since the thread last ran. `frames` is empty, and stays so unless this
     * returns SCRIPT_READ. */
    enum script_reading (*read)(struct script_reader *reader, const struct watch *watch,
                                bool is_stopped, const struct memory_copy stacks[2],
                                struct buffer *frames);
    /* To keep a stop short, `read` leaves what it can until the thread runs again. This must follow
     * its SCRIPT_READ, and completes the frames. False if the sample has to be dropped. */
    bool (*finish_stop)(struct script_reader *reader, const struct watch *watch,
                        const struct memory_copy stacks[2], struct buffer *frames);
    /* Whether a futex is part of a lock of the interpreter's own. */
    bool (*find_lock)(struct script_reader *reader, const struct watch *watch, uint64_t futex,
                      struct named_lock *lock);
};
