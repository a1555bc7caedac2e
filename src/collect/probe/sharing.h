/* Finds the cache lines that threads take from each other. Traces are so short that a line which
 * those of two threads keep meeting must be in constant use by both. */
#pragma once

#include "emulate/model/trace.h"

enum {
    WATCHED_LINES = 1024
};

struct line_user {
    thread_id thread;
    uint32_t turn;
    uint64_t read, written;
};

struct watched_line {
    uint64_t address;
    struct line_user latest, other; /* `other` is the latest of another thread */
    uint32_t handovers;
    uint64_t users;    /* a bit for each thread, by its id modulo 64 */
    bool is_contended; /* its latest user has had it before, and lost it */
};

/* Of one process. A zeroed one has seen nothing. */
struct sharing {
    uint32_t turn;
    struct watched_line lines[WATCHED_LINES];
};

/* Sets the rival of each line, which lasts until the next call. */
void sharing_check(struct sharing *sharing, struct trace *trace, thread_id thread);
