/* Looks at a blocked thread without stopping or waking it. One thread uses a glimpser. */
#pragma once

#include "process/events/event.h"

struct glimpser;
struct watch;

struct glimpser *glimpser_new(void);
void glimpser_free(struct glimpser *glimpser);

/* An EVENT_BLOCKED, stamped with a time at which the thread was in that wait. NULL when it is
 * running or runnable, ran during the look, is gone, or may not be looked at. */
struct event *glimpser_take(struct glimpser *glimpser, uint32_t pid, uint32_t tid);
/* Drops what is kept about a thread. Call it when the thread exits or execs. */
void glimpser_forget(struct glimpser *glimpser, uint32_t tid);

enum glimpse_outcome {
    GLIMPSE_TAKEN,
    GLIMPSE_RUNNING, /* or runnable */
    GLIMPSE_MISSED,
};

/* For a caller that keeps its own watch, and has just read its schedule. Without `event` it only
 * finds out whether the thread is blocked. */
enum glimpse_outcome glimpser_look(struct glimpser *glimpser, struct watch *watch,
                                   struct event **event);
