/* Samples threads by stopping them, from a thread of its own. Any thread may call these.
 *
 * A tracer that follows is attached to every thread of the target all the time, and is a whole
 * source. One that does not is attached only for the moment of a stop, and only to the threads
 * that were noted for deep stacks, for their time in the kernel or for their vector registers. It
 * may stay with their siblings for longer (siblings.h). With a process that has an interpreter it
 * stays as the other kind does, up to an exec, since a script's every sample needs a stop. */
#pragma once

#include "source/source.h"
#include "source/takeover/tracer_log.h"

struct tracer;

MUST_USE struct error *tracer_start(const struct source_options *options, struct event_queue *queue,
                                    bool follows, struct tracer **result);
/* Lets every thread go without waking it, and frees the tracer. */
void tracer_stop(struct tracer *tracer);

void tracer_set_paused(struct tracer *tracer, bool paused);
void tracer_note_deep(struct tracer *tracer, uint32_t pid, uint32_t tid);
void tracer_ask_for_vectors(struct tracer *tracer, uint32_t pid, uint32_t tid);
/* These are for a tracer that does not follow. */
void tracer_note_kernel_time(struct tracer *tracer, uint32_t pid, uint32_t tid);
struct tracer_log *tracer_get_log(struct tracer *tracer);
