/* Samples the threads whose stacks outgrow perf's copies, by stopping them for a moment.
 *
 * A stop that answered a tick would come late, and see what follows the tick's code. So the
 * takeover takes over a stretch of a thread's life instead: it samples that at random times of its
 * own, and the perf source drops the stretch's clock ticks. Any thread may call these. */
#pragma once

#include "source/source.h"

struct takeover;

/* Costs nothing until a thread is noted. Then it starts a thread, which pushes samples marked
 * `stopped`, needs SIGCHLD blocked everywhere, and may reap the target as a tracer does. */
struct takeover *takeover_new(const struct source_options *options, struct event_queue *queue);
void takeover_free(struct takeover *takeover);

/* A thread is given back once it stays shallow. */
void takeover_note_depth(struct takeover *takeover, uint32_t pid, uint32_t tid, bool too_deep);
/* For a thread whose ticks in the kernel vanish. It keeps its ticks, and for the next second is
 * also stopped now and then, which yields an EVENT_KERNEL_SAMPLE if it was in the kernel. */
void takeover_note_kernel_time(struct takeover *takeover, uint32_t pid, uint32_t tid);
void takeover_set_paused(struct takeover *takeover, bool paused);

/* These two are for the thread that reads the rings. A tick in a stretch that was taken over loses
 * its weight, and a switch during a stop is marked `in_stop`. */
void takeover_review(struct takeover *takeover, struct event *event);
/* Wakes it if a tick may have been cut short. The queue has just advanced to `horizon`. */
void takeover_call_recorder(struct takeover *takeover, uint64_t horizon);
