/* Puts events from several rings and threads into time order. Any thread may push; one takes. */
#pragma once

#include "process/events/event.h"

#include <stdarg.h>

struct event_queue;

struct event_queue *event_queue_new(void);
void event_queue_free(struct event_queue *queue);

/* Shows each event to `observe` as it is pushed, on the pusher's thread. There is one observer or
 * none, and it may change only while no other thread pushes. */
void event_queue_observe(struct event_queue *queue,
                         void (*observe)(void *context, const struct event *event), void *context);
/* Shows it an event that is not to be delivered. */
void event_queue_show(const struct event_queue *queue, const struct event *event);
/* Takes ownership. Events of one time keep the order in which they were pushed. */
void event_queue_push(struct event_queue *queue, struct event *event);
/* Pushes a warning for the user, stamped with the present time. */
__attribute__((format(printf, 2, 3))) void event_queue_warn(struct event_queue *queue,
                                                            const char *format, ...);
__attribute__((format(printf, 2, 0))) void event_queue_vwarn(struct event_queue *queue,
                                                             const char *format, va_list arguments);
/* The source's word that everything up to `time` has been pushed. An event that comes later all
 * the same is delivered at once. */
void event_queue_advance(struct event_queue *queue, uint64_t time);
/* The taker's own bound: later events wait. There is none at first. */
void event_queue_limit(struct event_queue *queue, uint64_t time);
/* The next event that may be delivered, or NULL. The caller frees it. */
struct event *event_queue_take(struct event_queue *queue);
/* Once take has returned NULL: the time up to which everything has been taken. */
uint64_t event_queue_reached(const struct event_queue *queue);

/* The taker comes by itself every few hundredths of a second. This calls it now. */
void event_queue_wake(struct event_queue *queue);
/* Readable after a wake, until event_queue_take() has returned NULL. */
int event_queue_descriptor(const struct event_queue *queue);
/* Lets so many more bytes wait. */
void event_queue_add_room(struct event_queue *queue, size_t bytes);
/* The bytes that wait, as a share of those that may. */
double event_queue_fullness(const struct event_queue *queue);
/* True while so many bytes wait that a source should count samples as lost instead of pushing. */
bool event_queue_is_full(struct event_queue *queue);
