/* What the perf source has to know about a tracer that works beside it. Any thread may call these.
 */
#pragma once

#include "base/map.h"

#include <pthread.h>

enum {
    COVER_STOPS = 1024 /* more than come between two readings of perf's rings */
};

struct stretch_of_thread {
    uint32_t tid;
    uint64_t from, until;
};

/* A zeroed one is ready. */
struct cover {
    pthread_mutex_t lock;
    struct map sampled; /* by tid, once stopped: the last two stretches it was sampled in, if any */
    struct stretch_of_thread stops[COVER_STOPS];
    size_t stop_count;
};

void cover_free(struct cover *cover);

void cover_set_sampled(struct cover *cover, uint32_t tid, uint64_t now, bool begins);
/* Of the stretch that it was last given back from, or 0. */
uint64_t cover_last_length(struct cover *cover, uint32_t tid);
bool cover_was_sampled(struct cover *cover, uint32_t tid, uint64_t time);

/* A stop lasts from the request until the thread is about to be let go. */
void cover_set_stopped(struct cover *cover, uint32_t tid, uint64_t now, bool begins);
bool cover_was_stopped(struct cover *cover, uint32_t tid, uint64_t time);
