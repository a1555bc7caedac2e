/* Makes rows of locks, their waiters and their holders, from what the agent reports. */
#pragma once

#include "collect/agent/reader.h"
#include "record/collector.h"
#include "store/tables/locks/lock.h"

struct lock_log {
    struct recorder *recorder;
    const struct agent_area *area;
    const struct map *threads; /* by pid and tid */
    struct map rows;           /* by index in the area */
    struct map first_uses;     /* stacks, by program image and address */
    struct map images;         /* by pid: how often it has begun a new program */
};

void lock_log_add(struct lock_log *log, const struct event *event, thread_id thread,
                  const struct agent_message *message);
/* The process's addresses now mean something else. */
void lock_log_new_image(struct lock_log *log, uint32_t pid);
/* Brings the totals up to date. `all` is for the end: it adds the locks for which no stack has
 * come, and notes who still waits. */
void lock_log_update(struct lock_log *log, bool all);
void lock_log_free(struct lock_log *log);
