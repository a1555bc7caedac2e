/* Samples the threads whose stacks outgrow perf's copies, by stopping them for a moment.
 *
 * A stop that answered a tick would come late, and see what follows the tick's code. So the stopper
 * takes over a stretch of a thread's life instead: it samples that at random times of its own, and
 * the perf source drops the stretch's clock ticks. Any thread may call these. */
#pragma once

#include "source/source.h"

struct stopper;

/* Costs nothing until a thread is noted. Then it starts a thread, which pushes samples marked
 * `stopped`, needs SIGCHLD blocked everywhere, and may reap the target as a tracer does. */
struct stopper *stopper_new(const struct source_options *options, struct event_queue *queue);
void stopper_free(struct stopper *stopper);

/* A thread is given back once it stays shallow. */
void stopper_note_depth(struct stopper *stopper, uint32_t pid, uint32_t tid, bool too_deep);
/* For a thread whose ticks in the kernel vanish. It keeps its ticks, and for the next second is
 * also stopped now and then, which yields an EVENT_KERNEL_SAMPLE if it was in the kernel. */
void stopper_note_kernel_time(struct stopper *stopper, uint32_t pid, uint32_t tid);
void stopper_set_paused(struct stopper *stopper, bool paused);

/* These two are for the thread that reads the rings. A tick in a stretch that was taken over loses
 * its weight, and a switch during a stop is marked `in_stop`. */
void stopper_review(struct stopper *stopper, struct event *event);
/* Wakes it if a tick may have been cut short. The queue has just advanced to `horizon`. */
void stopper_call_recorder(struct stopper *stopper, uint64_t horizon);
