/* Samples the threads whose stacks outgrow perf's copies, and those that run scripts, by stopping
 * them for a moment.
 *
 * A stop that answered a tick would come late, and see what follows the tick's code. So a tracer
 * takes the thread over for an interval instead: it samples at random times of its own, and the
 * perf source drops the clock ticks of that interval. Any thread may call these. */
#pragma once

#include "base/map.h"
#include "source/source.h"

struct takeover;

/* Stops and starts the perf source's clock. */
struct clock_switch {
    void (*set_running)(struct source *source, bool runs);
    struct source *source;
};

/* Costs nothing until a thread is noted. Then it starts a thread, which pushes samples, needs
 * SIGCHLD blocked everywhere, and may reap the target as a tracer does. */
struct takeover *takeover_new(const struct source_options *options, struct event_queue *queue,
                              struct clock_switch clock);
void takeover_free(struct takeover *takeover);

/* Says whether a thread's last stack outgrew its copy. It is given back once it stays shallow. */
void takeover_note_depth(struct takeover *takeover, uint32_t pid, uint32_t tid, bool too_deep);
/* After a process's mappings were pushed. One with an interpreter is taken over at once. */
void takeover_note_mapping(struct takeover *takeover, uint32_t pid);
/* For a thread whose ticks in the kernel vanish. It keeps its ticks, and for the next second is
 * also stopped now and then, which yields an EVENT_KERNEL_SAMPLE if it was in the kernel. */
void takeover_note_kernel_time(struct takeover *takeover, uint32_t pid, uint32_t tid);
/* The thread keeps its ticks, and is also stopped a few times. False when it cannot be. */
bool takeover_ask_for_vectors(struct takeover *takeover, uint32_t pid, uint32_t tid);
void takeover_set_paused(struct takeover *takeover, bool paused);

/* While the tracer samples every thread of a script, each tick costs a pause and is then dropped.
 * So this stops the clock, until a thread is given back or `threads`, the target's by tid, has a
 * new one. The tracer takes those of a script over at their birth. */
void takeover_rest_clock(struct takeover *takeover, const struct map *threads, uint64_t now);

/* These two are for the thread that reads the rings. A tick in an interval that was taken over
 * loses its weight, and a switch during a stop is marked `in_stop`. */
void takeover_review(struct takeover *takeover, struct event *event);
/* Wakes the recorder if a tick's stack may have been cut short. The queue has just advanced to
 * `horizon`. */
void takeover_call_recorder(struct takeover *takeover, uint64_t horizon);
