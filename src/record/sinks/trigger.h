/* Decides when the flight recorder saves a snapshot by itself: after an incident, which is a stall
 * of an event loop or a marked frame that lasted too long.
 *
 * The latest rows of a run arrive out of order. So a look at them only raises a suspicion, and a
 * second look, at a whole store (sink.h), decides. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "record/sinks/window.h"

struct incident {
    int64_t start_ns; /* below 0 if it began before the window */
    uint64_t length_ns;
    bool is_over;
    char *what; /* as in "the frame 'draw' took 31 ms" */
};

struct incidents VECTOR(struct incident);

/* A frame that is long enough, unless it was spent waiting for work. */
struct long_frame {
    int64_t start_ns;
    uint64_t length_ns;
    uint32_t tid;
    char *name;
};

struct long_frames VECTOR(struct long_frame);

/* Takes the window over. Adds its incidents of at least `over_ns`, and the stalls of any length
 * that are not over. Times are the window's. The analysis belongs to the reading side. */
typedef struct error *incident_finder(struct store *window, const struct long_frames *frames,
                                      uint64_t over_ns, struct incidents *found);

struct trigger_options {
    uint64_t over_ns; /* 0: there is no trigger */
    unsigned most;    /* snapshots */
    incident_finder *find;
    const char *copy; /* NULL, or where the user will find the recording: see remote/mirror.h */
};

struct trigger {
    struct trigger_options options;
    unsigned fired;
    bool suspects;             /* so it needs a whole store */
    struct long_frames frames; /* not judged yet. This and the times below are the run's */
    uint64_t looked_at, saved_until;
    uint64_t open_since; /* the start of the oldest stall that is not over, or of the last look */
};

/* How long before the ordinary window an incident may begin, and still be saved whole. */
uint64_t trigger_reach(const struct trigger *trigger);

/* Call it before the window takes the store's rows. */
void trigger_note_frames(struct trigger *trigger, const struct store *store);

/* Call it after that. Where a snapshot is due, gives it and the sentence that says why; the caller
 * frees both. */
MUST_USE struct error *trigger_look(struct trigger *trigger, const struct sliding_window *window,
                                    struct store *store, run_id run, bool whole,
                                    struct store **snapshot, char **reason);

void trigger_free(struct trigger *trigger);
