/* Samples with perf_event_open on a software clock. */
#include "base/system/file.h"
#include "base/system/thread.h"
#include "source/counters/sampling.h"
#include "source/perf/period.h"
#include "source/perf/state.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>

enum {
    QUEUE_ROOM_FOR_CPU = 1 << 20
};

static void set_paused(struct source *source, bool paused)
{
    struct perf_source *perf = (struct perf_source *)source;
    pthread_mutex_lock(&perf->events_lock);
    if (perf->rings.is_shared && paused != perf->paused) {
        uint64_t clock_ns = perf_events_running_time(&perf->events, 0);
        perf->paused_clock_ns += paused ? 0 : clock_ns - perf->clock_at_pause_ns;
        perf->clock_at_pause_ns = clock_ns;
    }
    perf->paused = paused;
    perf_events_enable_samples(&perf->events, 0, !paused);
    pthread_mutex_unlock(&perf->events_lock);
    takeover_set_paused(perf->takeover, paused);
}

static void set_clock_running(struct source *source, bool runs)
{
    struct perf_source *perf = (struct perf_source *)source;
    pthread_mutex_lock(&perf->events_lock);
    perf_events_enable_samples(&perf->events, 0, runs && !perf->paused);
    pthread_mutex_unlock(&perf->events_lock);
}

static void note_depth(struct source *source, uint32_t pid, uint32_t tid, bool too_deep)
{
    takeover_note_depth(((struct perf_source *)source)->takeover, pid, tid, too_deep);
}

static bool ask_for_vectors(struct source *source, uint32_t pid, uint32_t tid)
{
    return takeover_ask_for_vectors(((struct perf_source *)source)->takeover, pid, tid);
}

static uint64_t running_time(struct source *source, uint32_t series)
{
    struct perf_source *perf = (struct perf_source *)source;
    pthread_mutex_lock(&perf->events_lock);
    uint64_t ns = !series && perf->rings.is_shared && perf->paused
                      ? perf->clock_at_pause_ns
                      : perf_events_running_time(&perf->events, series);
    pthread_mutex_unlock(&perf->events_lock);
    return ns - (series ? 0 : perf->paused_clock_ns);
}

static void release(struct perf_source *perf)
{
    takeover_free(perf->takeover);
    perf_events_close(&perf->events);
    rings_close(&perf->rings);
    waiters_free(&perf->waiters);
    cpu_times_free(&perf->cpu_times);
    bursts_free(&perf->bursts);
    map_free(&perf->described);
    cpu_watch_free(&perf->cpus);
    thinning_free(&perf->thinning);
    vector_free(&perf->chosen);
    pool_free(perf->pool);
    auto_close(&perf->stop_signal);
    free(perf);
}

static void close_source(struct source *source)
{
    struct perf_source *perf = (struct perf_source *)source;
    eventfd_write(perf->stop_signal, 1);
    pthread_join(perf->thread, NULL);
    perf_drain(perf, 0);
    if (perf->events.sideband.inherit)
        cpu_times_finish(&perf->cpu_times);
    perf_count_last_losses(perf);
    release(perf);
}

/* The kernel lowers its limit by itself when sampling takes long, and throttles what passes it. */
static uint32_t allowed_frequency(struct perf_source *perf)
{
    long limit = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
    uint32_t most = (uint32_t)GREATER(limit * 8 / 10, 1);
    if (perf->options.frequency <= most)
        return perf->options.frequency;
    event_queue_warn(perf->queue,
                     "Sampled at %u Hz, because kernel.perf_event_max_sample_rate is %ld.", most,
                     limit);
    return most;
}

/* On a busy CPU. Periods are chosen for the rate that was asked for, or for a part of it. */
static uint32_t samples_a_second(const struct source_options *options, uint32_t frequency)
{
    uint64_t sum = frequency;
    for (size_t i = 0; i < options->extra_event_count; i++) {
        const struct extra_event *event = &options->extra_events[i];
        if (event->attributes.freq)
            sum += event->attributes.sample_freq;
        else if (event->attributes.sample_period)
            sum += frequency / (event->optional ? DEFAULT_RATE_DIVISOR : 1);
    }
    return (uint32_t)LESSER(sum, UINT32_MAX);
}

static struct error *open_on_target(struct perf_source *perf, struct ids *family,
                                    const struct cpu_mask *cpus)
{
    const struct target *target = perf->options.target;
    if (target->kind == TARGET_LAUNCHED && !perf->events.is_running)
        return perf_events_open(&perf->events, target->pid, cpus);
    if (target->kind == TARGET_LAUNCHED || target->kind == TARGET_PROCESS)
        return perf_attach(perf, family, cpus);
    AUTO_CLOSE int cgroup =
        target->cgroup ? open(target->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (target->cgroup && cgroup < 0)
        return error_errno("cannot open the cgroup %s", target->cgroup);
    size_t first = perf->events.opened.count;
    TRY(perf_events_open(&perf->events, cgroup, cpus));
    perf_events_enable_sideband(&perf->events, first);
    if (perf->events.is_running && !perf->paused)
        perf_events_enable_samples(&perf->events, first, true);
    return NULL;
}

struct error *perf_cover(struct perf_source *perf, struct ids *family, const struct cpu_mask *cpus)
{
    size_t before = perf->rings.cpus.count;
    TRY(rings_add(&perf->rings, cpus));
    TRY(open_on_target(perf, family, cpus));
    size_t after = perf->rings.cpus.count;
    event_queue_add_room(perf->queue, (GREATER(after, FEW_CPUS) - GREATER(before, FEW_CPUS)) *
                                          QUEUE_ROOM_FOR_CPU);
    if (perf->events.partial)
        event_queue_warn(perf->queue,
                         "%s could not be opened on every CPU, so its counts are too low.",
                         TAKE(perf->events.partial));
    return NULL;
}

static struct error *start(struct perf_source *perf)
{
    const struct source_options *options = &perf->options;
    uint32_t frequency = allowed_frequency(perf);
    uint64_t period = period_choose(&perf->random, frequency);
    cpu_watch_start(&perf->cpus, options->target);
    perf->rings.samples_a_second = samples_a_second(options, frequency);
    perf->rings.has_steady_rate = !options->extra_event_count;
    /* One event less for each CPU makes new threads cheaper. But it cannot be paused. */
    perf->rings.is_shared = cpu_mask_count(&perf->cpus.covered) > FEW_CPUS &&
                            options->target->kind == TARGET_LAUNCHED && !options->paused;
    perf_events_plan(&perf->events, options, &perf->rings, period);
    perf->source.sees_switches =
        perf_events_attributes(&perf->events, SERIES_SIDEBAND)->context_switch;
    AUTO(vector_free) struct ids family = {0};
    vector_push(&family, (uint32_t)options->target->pid);
    TRY(perf_cover(perf, &family, &perf->cpus.covered));
    perf_events_note_start(&perf->events);
    perf->source.has_kernel_frames = !perf->events.series[0].attributes.exclude_kernel;
    perf->cpu_times.takeover = perf->source.has_kernel_frames ? NULL : perf->takeover;
    perf->cpu_times.sees_switches = perf->source.sees_switches;
    if (perf->events.sideband.inherit)
        cpu_times_start(&perf->cpu_times);
    if (options->target->kind != TARGET_LAUNCHED && !options->paused)
        perf_events_enable_samples(&perf->events, 0, true);
    if ((perf->stop_signal = eventfd(0, EFD_CLOEXEC)) < 0)
        return error_errno("cannot start sampling");
    return thread_start(&perf->thread, perf_watch, perf);
}

struct error *perf_source_open(const struct source_options *options, struct event_queue *queue,
                               struct source **source)
{
    struct perf_source *perf = xmalloc(sizeof *perf);
    *perf = (struct perf_source){
        .source = {.name = "perf",
                   .set_paused = set_paused,
                   .note_depth = note_depth,
                   .ask_for_vectors = ask_for_vectors,
                   .running_time = running_time,
                   .close = close_source},
        .options = *options,
        .queue = queue,
        .rings = {.sharers = options->sharers, .epoll = -1},
        .events_lock = PTHREAD_MUTEX_INITIALIZER,
        .thinning.random = random_fresh(),
        .horizon = clock_now(),
        .pool = pool_new(true),
        .waiters = waiters_new(options->scripts),
        .cpu_times = {.target = options->target, .queue = queue},
        .bursts = {.events = &perf->events},
        .takeover =
            takeover_new(options, queue, (struct clock_switch){set_clock_running, &perf->source}),
        .random = random_fresh(),
        .stop_signal = -1,
        .paused = options->paused,
    };
    struct error *error = start(perf);
    if (error)
        release(perf);
    else
        *source = &perf->source;
    return error;
}
