/* Threads that help their owner with a loop, while it is too busy to do without them. There are
 * none at first. */
#pragma once

#include "base/memory.h"

struct pool;

/* With `is_prompt`, the helpers are scheduled as thread_become_prompt() asks. */
struct pool *pool_new(bool is_prompt);
void pool_free(struct pool *pool);

/* The owner says for how long it has just been at work, and gets more or fewer helpers. */
void pool_note_work(struct pool *pool, uint64_t now, uint64_t spent_ns);
size_t pool_helpers(const struct pool *pool);

/* Calls `work` for each index below `count`, in any order and on any of the threads, the caller's
 * among them. It does not wait for a helper that has not begun. */
void pool_run(struct pool *pool, size_t count, void (*work)(void *context, size_t index),
              void *context);
