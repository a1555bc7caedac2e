/* An address space whose calls are counted: its arena, which is the memory file that holds the
 * counts, and how much of that it has mapped.
 *
 * A program maps the start of the arena at its exec. When that is full, it maps a longer view
 * beside it, within its allowance. The old one stays, as other threads are counting through it. */
#pragma once

#include "collect/calls/inject/arena.h"
#include "collect/calls/inject/remote.h"

struct arena_view {
    uint64_t address, size;
    uint64_t total; /* with the views before it */
};

struct counting_space {
    struct arena *arena;
    struct arena_view view; /* the longest */
    unsigned users;
};

/* For the only thread of a new program. NULL after a failure. */
struct counting_space *space_open(const struct remote *remote);
/* That of a fork, which surely has the view that its parent thread counts through. */
struct counting_space *space_fork(const struct counting_space *parent, struct arena_view view);
struct counting_space *space_hold(struct counting_space *space);
/* The last user of an arena closes it. Returns whether this was it. */
bool space_release(struct counting_space *space);

/* Makes the view at least that long. False when that might be in the program's way. */
bool space_reach(struct counting_space *space, const struct remote *remote, uint64_t size);
