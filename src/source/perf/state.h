/* What the files of the perf source share. */
#pragma once

#include "base/random.h"
#include "source/perf/bursts.h"
#include "source/perf/cpu_times.h"
#include "source/perf/waiters.h"
#include "source/takeover/takeover.h"

#include <pthread.h>

struct perf_source {
    struct source source;
    struct source_options options;
    struct event_queue *queue;
    struct rings rings;
    struct perf_events events;
    struct waiters waiters;
    struct cpu_times cpu_times;
    struct bursts bursts;
    struct takeover *takeover;
    struct random random;

    /* The processes whose mappings the recorder has been told. */
    struct map described;
    struct map followed;    /* while attaching: the threads that have events */
    uint32_t executed[256]; /* the processes whose new arguments are yet to be read */
    size_t executed_count;
    uint64_t executed_at;
    bool is_attaching, must_rescan;
    uint64_t lost_samples, lost_sideband; /* as the rings have told */

    pthread_t thread;
    int stop_signal;
    _Atomic bool paused;
};

/* Empties the rings into the queue. */
void perf_drain(struct perf_source *perf);
/* Drains and watches until stop_signal is readable. */
void *perf_watch(void *source);
/* Adds the losses that no later record told of. */
void perf_count_last_losses(struct perf_source *perf);

/* Opens events on a running process, its threads and its descendants. */
MUST_USE struct error *perf_attach(struct perf_source *perf, uint32_t pid);
