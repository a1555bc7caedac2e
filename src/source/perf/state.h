/* What the files of the perf source share. */
#pragma once

#include "base/random.h"
#include "base/system/pool.h"
#include "source/perf/bursts.h"
#include "source/perf/cpu_times.h"
#include "source/perf/shedding.h"
#include "source/perf/thinning.h"
#include "source/perf/waiters.h"
#include "source/takeover/takeover.h"

#include <pthread.h>

/* A record that is yet to be copied out of its ring. */
struct chosen_sample {
    struct cursor record;
    uint64_t ns; /* its weight, if it is a clock's */
    uint32_t series, stands_for;
    int cpu;
    struct event *event;
};

struct perf_source {
    struct source source;
    struct source_options options;
    struct event_queue *queue;
    struct cpu_watch cpus;
    struct rings rings;
    struct perf_events events;
    pthread_mutex_t events_lock; /* to open or close one, and for all that the recorder does */
    struct shedding shedding;
    struct thinning thinning;
    struct VECTOR(struct chosen_sample) chosen;
    struct pool *pool; /* which copies them */
    struct waiters waiters;
    struct cpu_times cpu_times;
    struct bursts bursts;
    struct takeover *takeover;
    struct random random;

    /* The processes whose mappings the recorder has been told. */
    struct map described;
    size_t described_left;
    struct attachment *attachment; /* while one goes on */
    uint32_t executed[256];        /* the processes whose new arguments are yet to be read */
    size_t executed_count;
    uint64_t executed_at;
    bool must_rescan, has_thinned;
    size_t drained_bytes;
    uint64_t horizon;
    uint64_t lost_samples, lost_sideband; /* as the rings have told */

    pthread_t thread;
    int stop_signal;
    _Atomic bool paused;
    uint64_t clock_at_pause_ns, paused_clock_ns; /* of a clock that has to run on */
};

/* Empties the rings into the queue, and may advance that as far as `horizon`. */
void perf_drain(struct perf_source *perf, uint64_t horizon);
/* For a side-band event, from a ring or from /proc. */
void perf_push_sideband(struct perf_source *perf, struct event *event);
/* Adds the losses that no later record told of. */
void perf_count_last_losses(struct perf_source *perf);

/* Drains and watches until stop_signal is readable. */
void *perf_watch(void *source);

/* Opens the rings and the events on `cpus`: for the target, or for a family of processes in it. */
MUST_USE struct error *perf_cover(struct perf_source *perf, struct ids *family,
                                  const struct cpu_mask *cpus);
/* Opens events on running processes, their threads and their descendants, which join `family`. */
MUST_USE struct error *perf_attach(struct perf_source *perf, struct ids *family,
                                   const struct cpu_mask *cpus);
void attachment_note_fork(struct attachment *attachment, const struct event *event);
