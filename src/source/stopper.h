/* Samples the threads whose stacks outgrow perf's copies, by stopping them for a moment.
 *
 * A stop that answered a tick would come late, and see what follows the tick's code. So the stopper
 * takes over a stretch of a thread's life instead: it samples that at random times of its own, and
 * the perf source drops the stretch's clock ticks. Any thread may call these. */
#pragma once

#include "source/source.h"

struct stopper;

/* Costs nothing until a stack is too deep. Then it starts a thread, which pushes samples marked
 * `stopped`, needs SIGCHLD blocked everywhere, and may reap the target as a tracer does. */
struct stopper *stopper_new(const struct source_options *options, struct event_queue *queue);
void stopper_free(struct stopper *stopper);

/* Pass on every note, for stopped samples too: a thread is given back once it stays shallow. */
void stopper_note_depth(struct stopper *stopper, uint32_t pid, uint32_t tid, bool too_deep);
/* Whether a tick of the CPU clock at `time` is to be dropped. */
bool stopper_covers(struct stopper *stopper, uint32_t tid, uint64_t time);
void stopper_set_paused(struct stopper *stopper, bool paused);
