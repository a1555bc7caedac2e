/* Unwinds samples on several threads, while the recorder's is not enough.
 *
 * The helpers walk the stacks of a batch of events before any of it is delivered, and the recorder
 * does nothing else meanwhile, so nothing needs a lock. They only read: a walk that needs a rule
 * which is not compiled yet is left to the recorder. */
#pragma once

#include "process/events/queue.h"
#include "record/tasks.h"

struct unwinding;

struct unwinding *unwinding_new(struct event_queue *queue, const struct tasks *tasks);
void unwinding_free(struct unwinding *unwinding);

/* As event_queue_take(), but a sample's stack may have been walked. That holds until the next call.
 * Go on until there is none, and deliver each in turn. */
struct event *unwinding_take(struct unwinding *unwinding);
