/* The CPUs that a recording covers. A new thread gets a copy of each CPU's events, and each CPU
 * needs rings, so only those that the target may use are covered. It can change its affinity, and a
 * CPU can come online. Nothing announces either, so this keeps asking. */
#pragma once

#include "base/map.h"
#include "process/procfs.h"
#include "source/source.h"

#include <sched.h>

enum {
    MOST_CPUS = 8192
};

struct cpu_mask {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
};

static inline bool cpu_mask_has(const struct cpu_mask *mask, int cpu)
{
    return CPU_ISSET_S((size_t)cpu, sizeof *mask, mask->sets);
}

static inline int cpu_mask_count(const struct cpu_mask *mask)
{
    return CPU_COUNT_S(sizeof *mask, mask->sets);
}

struct cpu_watch {
    const struct target *target;
    struct cpu_mask covered;
    bool covers_all; /* that can ever be online, so there is nothing to ask */
    unsigned widenings;
    uint64_t asked_at;
    struct map threads; /* the living ones, by tid */
    size_t next_thread;
    /* The rings are read in turn, so an end may come before its birth. These are the times of the
     * ends since the last asking, and of those before it, by tid. */
    struct map ends[2];
    struct ids vanished; /* gone when they were last asked, though no record had said so */
};

/* What has changed. The target may have run unseen from `since` on. */
struct cpu_news {
    struct cpu_mask added;
    uint64_t since;
    struct ids pids;                       /* the processes that are known to live */
    struct VECTOR(struct event *) endings; /* an EVENT_EXIT for each end that was missed */
};

void cpu_watch_start(struct cpu_watch *watch, const struct target *target);
void cpu_watch_free(struct cpu_watch *watch);

/* Takes any side-band event. */
void cpu_watch_note(struct cpu_watch *watch, const struct event *event);
/* After each reading of the rings. It asks about a few threads, or with `all` about each. True if
 * there is news, whose CPUs count as covered from then on. */
bool cpu_watch_ask(struct cpu_watch *watch, bool all, struct cpu_news *news);
void cpu_news_free(struct cpu_news *news);
