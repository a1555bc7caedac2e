/* Plays the life of a restless server through the real recorder and its collectors, under
 * --keep-last. In each round threads, processes, libraries, mappings, marks, locks, pipes, heap
 * blocks, Python code and generated code come and go, and none has the name of an earlier one. */
#pragma once

#include "base/clock.h"
#include "store/store.h"

#define CHURN_ROUND (5 * SECOND)
#define CHURN_WINDOW (30 * SECOND)

enum {
    CHURN_THREADS = 8 /* in a round */
};

enum churn_eviction {
    CHURN_EVICTS_NEVER,
    CHURN_EVICTS_AS_USUAL,
    CHURN_EVICTS_ALWAYS,
};

struct churn;

/* Its files go into `folder`. `start` is a monotonic time that has yet to come. */
struct churn *churn_open(const char *folder, uint64_t start, enum churn_eviction eviction);
void churn_close(struct churn **churn);

void churn_play(struct churn *churn, uint32_t rounds);
/* Saves the window, and returns the file's path. */
const char *churn_save(struct churn *churn);
/* The recorder's own. */
const struct store *churn_store(const struct churn *churn);
