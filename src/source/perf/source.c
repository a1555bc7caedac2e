/* Samples with perf_event_open on a software clock. */
#include "base/system/file.h"
#include "base/system/thread.h"
#include "source/perf/period.h"
#include "source/perf/state.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>

static void set_paused(struct source *source, bool paused)
{
    struct perf_source *perf = (struct perf_source *)source;
    perf->paused = paused;
    perf_events_enable_samples(&perf->events, !paused);
    takeover_set_paused(perf->takeover, paused);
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
    return perf_events_running_time(&((struct perf_source *)source)->events, series);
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
    map_free(&perf->followed);
    auto_close(&perf->stop_signal);
    free(perf);
}

static void close_source(struct source *source)
{
    struct perf_source *perf = (struct perf_source *)source;
    eventfd_write(perf->stop_signal, 1);
    pthread_join(perf->thread, NULL);
    perf_drain(perf);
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
    AUTO_FREE char *text =
        xformat("Sampled at %u Hz, because kernel.perf_event_max_sample_rate is %ld.", most, limit);
    event_queue_push(perf->queue, event_new_named(EVENT_WARNING, 0, 0, clock_now(), text));
    return most;
}

static struct error *open_on_target(struct perf_source *perf)
{
    const struct target *target = perf->options.target;
    if (target->kind == TARGET_PROCESS)
        return perf_attach(perf, (uint32_t)target->pid);
    if (target->kind == TARGET_LAUNCHED)
        return perf_events_open(&perf->events, target->pid);
    AUTO_CLOSE int cgroup =
        target->cgroup ? open(target->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (target->cgroup && cgroup < 0)
        return error_errno("cannot open the cgroup %s", target->cgroup);
    TRY(perf_events_open(&perf->events, cgroup));
    perf_events_enable_sideband(&perf->events, 0);
    return NULL;
}

static struct error *start(struct perf_source *perf)
{
    const struct source_options *options = &perf->options;
    uint32_t frequency = allowed_frequency(perf);
    uint64_t period = period_choose(&perf->random, frequency);
    TRY(rings_open(&perf->rings, frequency, options->sharers));
    perf_events_plan(&perf->events, options, &perf->rings, period);
    perf->source.sees_switches = perf->events.sideband.context_switch;
    TRY(open_on_target(perf));
    perf->source.has_kernel_frames = !perf->events.series[0].attributes.exclude_kernel;
    perf->cpu_times.takeover = perf->source.has_kernel_frames ? NULL : perf->takeover;
    perf->cpu_times.sees_switches = perf->source.sees_switches;
    if (perf->events.sideband.inherit)
        cpu_times_start(&perf->cpu_times);
    if (options->target->kind != TARGET_LAUNCHED && !options->paused)
        perf_events_enable_samples(&perf->events, true);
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
        .waiters = waiters_new(options->scripts),
        .cpu_times = {.target = options->target, .queue = queue},
        .bursts = {.events = &perf->events},
        .takeover = takeover_new(options, queue),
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
