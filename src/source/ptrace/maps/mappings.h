/* Follows a process's executable mappings without stopping its calls to mmap.
 *
 * While a program loads and unloads libraries, /proc/PID/maps is read before the thread goes on.
 * Otherwise an observation is held until the file has been read after it, which for a long file is
 * seldom. Meanwhile a library's first page shows whether it is still the one at its address. */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"
#include "process/events/queue.h"

struct known_mapping {
    uint64_t start, end;
    uint64_t identity; /* of the file, and of where in it the addresses lead */
    bool is_file;
    bool is_stale; /* another is there, though its line in the maps may be the same */
    uint64_t first_page, fingerprint; /* where its file starts, or 0, and a hash of what is there */
    uint64_t verified_at;
    struct event *event; /* what was pushed for it, if it has a first page */
};

struct known_mappings VECTOR(struct known_mapping);

struct observation {
    struct event *event;
    uint64_t turns; /* that its thread had had on a core by then */
};

/* A zeroed one with its `pid` and `read_at` set is ready. */
struct mappings {
    uint32_t pid;
    struct known_mappings known;  /* by address */
    struct known_mappings former; /* the last few that went, and may come back */
    struct VECTOR(struct observation) held;
    uint64_t valid_until; /* what is known was found to hold until then */
    uint64_t read_at, due_at;
    uint64_t cost;           /* of a reading */
    uint64_t changing_until; /* more libraries may well come and go */
};

/* Brings up to date the mappings that a thread's registers and stack point into. It has stood still
 * since `time`. */
void mappings_verify(struct mappings *mappings, struct event_queue *queue, uint32_t tid,
                     uint64_t time, const struct registers *registers, struct cursor stack);
/* Whether to refresh them while a thread stands still at `pc`, which may be 0. */
bool mappings_are_changing(const struct mappings *mappings, uint64_t pc, uint64_t now);
/* Takes a sample or an off-CPU sample, and holds it unless they were refreshed while it stood
 * still. */
void mappings_submit(struct mappings *mappings, struct event_queue *queue, struct observation seen,
                     bool is_refreshed);
/* Pushes what has changed, and then what was held. `tid` is a thread that may still be alive. */
void mappings_refresh(struct mappings *mappings, struct event_queue *queue, uint32_t tid);
/* The address space is gone: pushes what was held, and forgets the rest. */
void mappings_clear(struct mappings *mappings, struct event_queue *queue);
