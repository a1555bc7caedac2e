#include "record/recorder.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "base/system/progress.h"
#include "base/text/shell_words.h"
#include "job/launch.h"
#include "record/unwinding.h"

#include <math.h>
#include <sched.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    DEFAULT_FREQUENCY = 1000
};

static struct target target_of(const struct record_options *options)
{
    return (struct target){
        .kind = options->pid      ? TARGET_PROCESS
                : options->cgroup ? TARGET_CGROUP
                : options->all    ? TARGET_MACHINE
                                  : TARGET_LAUNCHED,
        .pid = (pid_t)options->pid,
        .cgroup = options->cgroup,
        .alone = options->alone,
    };
}

static char *describe_target(const struct record_options *options)
{
    if (options->pid) {
        AUTO_FREE char *name = file_read_text("/proc/%ld/comm", options->pid);
        return xformat("%s (process %ld)", name ? name : "?", options->pid);
    }
    if (options->cgroup)
        return xformat("cgroup %s", options->cgroup);
    if (options->no_arguments && options->command && !options->all)
        return shell_words_join((char *[]){options->command[0], NULL});
    return options->all ? xstrdup("the whole machine")
                        : shell_words_join(options->command ? options->command : (char *[]){NULL});
}

run_id recorder_add_run(struct store *store, const struct record_options *options)
{
    struct utsname system = {0};
    uname(&system);
    cpu_set_t cores[16] = {0};
    bool has_cores = !options->cgroup && !options->all &&
                     !sched_getaffinity((pid_t)options->pid, sizeof cores, cores);
    AUTO_FREE char *command = describe_target(options);
    AUTO_FREE char *directory = getcwd(NULL, 0);
    return run_add(store, &(struct run){
                              .command = text_intern(store, command),
                              .directory = text_intern(store, directory ? directory : ""),
                              .host = text_intern(store, system.nodename),
                              .machine = text_intern(store, system.machine),
                              .label = text_intern(store, options->label ? options->label : ""),
                              .frequency = options->frequency ? (uint32_t)options->frequency
                                                              : DEFAULT_FREQUENCY,
                              .cores = (uint32_t)(has_cores ? CPU_COUNT_S(sizeof cores, cores)
                                                            : sysconf(_SC_NPROCESSORS_ONLN)),
                              .has_times = true,
                          });
}

struct error *recorder_open(struct recorder *recorder, const struct record_options *options,
                            struct store *store)
{
    *recorder = (struct recorder){
        .options = options,
        .target = target_of(options),
        .store = store,
        .run = recorder_add_run(store, options),
        .queue = event_queue_new(),
        .start = clock_now(),
        .end = UINT64_MAX,
        .charger = {.store = store, .paused = options->paused, .cpu = measure_of_cpu(store)},
    };
    recorder->modules = modules_new(store, recorder->run, MODULES_LIVE);
    recorder->stacks = stacks_new(store, recorder->modules);
    recorder->unwinding = unwinding_new(recorder->queue, &recorder->tasks);
    recorder->naming = naming_new(store, recorder->run, recorder->modules);
    recorder->tasks = (struct tasks){.charger = &recorder->charger, .run = recorder->run};
    vector_push(&recorder->running_ns, 0);
    return recorder_open_collectors(recorder);
}

void recorder_free(struct recorder *recorder)
{
    if (recorder->source)
        recorder->source->close(recorder->source);
    vector_for_each (collector, &recorder->collectors)
        if (collector->hooks->close)
            collector->hooks->close(collector->state);
    unwinding_free(recorder->unwinding);
    event_queue_free(recorder->queue);
    tasks_free(&recorder->tasks);
    naming_free(recorder->naming);
    stacks_free(recorder->stacks);
    modules_free(recorder->modules);
    map_free(&recorder->futex_kinds);
    vector_free(&recorder->rows_left);
    collector_requests_free(&recorder->host.requests);
    vector_free(&recorder->collectors);
    vector_free(&recorder->running_ns);
}

struct source_options recorder_source_options(struct recorder *recorder)
{
    return (struct source_options){
        .target = &recorder->target,
        .frequency = run_at(recorder->store, recorder->run)->frequency,
        .paused = recorder->options->paused && !recorder->keeps_sampling,
        .waits = !recorder->options->no_waits,
        .sharers = 1,
        .extra_events = recorder->host.requests.events.items,
        .extra_event_count = recorder->host.requests.events.count,
        .hooks = recorder->host.requests.tracer,
        .scripts = recorder->host.requests.scripts,
    };
}

struct error *recorder_start(struct recorder *recorder, struct source *source)
{
    recorder->source = source;
    if (recorder->target.kind == TARGET_LAUNCHED)
        recorder->host.launched = (uint32_t)recorder->target.pid;
    recorder->charger.sees_switches = source->sees_switches;
    recorder->charger.sees_schedule = source->polls_schedule;
    text_id name = text_intern(recorder->store, source->name);
    struct run *run = run_edit(recorder->store, recorder->run);
    run->source = name;
    run->has_kernel_frames = source->has_kernel_frames;
    run->has_waits =
        !recorder->options->no_waits && (source->sees_switches || source->polls_schedule);
    vector_for_each (collector, &recorder->collectors)
        if (collector->hooks->start)
            TRY(collector->hooks->start(collector->state));
    recorder->start = clock_now();
    run_edit(recorder->store, recorder->run)->started_unix_ns = clock_read(CLOCK_REALTIME);
    return NULL;
}

/* The system's debug information takes a core for about a tenth of a second. That would change the
 * course of a short run which has a use for every core. */
static bool is_short_of_cores(const struct recorder *recorder, uint64_t now)
{
    return now < recorder->start + 2 * SECOND &&
           recorder->tasks.threads.count >= run_at(recorder->store, recorder->run)->cores;
}

void recorder_step(struct recorder *recorder, uint64_t now)
{
    vector_for_each (collector, &recorder->collectors)
        if (collector->hooks->tick)
            collector->hooks->tick(collector->state);
    event_queue_limit(recorder->queue, now);
    for (struct event *event; (event = unwinding_take(recorder->unwinding)); free(event))
        recorder_deliver(recorder, event);
    vector_for_each (collector, &recorder->collectors)
        if (collector->hooks->caught_up)
            collector->hooks->caught_up(collector->state);
    recorder->delivered =
        GREATER(recorder->delivered, LESSER(event_queue_reached(recorder->queue), recorder->end));
    naming_postpone_system(recorder->naming, is_short_of_cores(recorder, now));
    naming_advance(recorder->naming);
}

static void flush_collectors(struct recorder *recorder, bool last)
{
    vector_for_each (collector, &recorder->collectors)
        if (collector->hooks->flush)
            collector->hooks->flush(collector->state, last);
}

static void note_elapsed(struct recorder *recorder, uint64_t time)
{
    struct run *run = run_edit(recorder->store, recorder->run);
    run->wall_ns = time;
    run->stopped_ppm =
        (uint32_t)fmin(1e6 * recorder->stopped_ns / fmax(recorder->sampled_ns, 1), 1e9);
    if (recorder->charger.paused) {
        run->paused_ns += time - LESSER(time, recorder->paused_since);
        recorder->paused_since = time;
    }
}

void recorder_checkpoint(struct recorder *recorder, bool whole)
{
    uint64_t time = recorder_time(recorder, recorder->delivered);
    note_elapsed(recorder, time);
    tasks_checkpoint(&recorder->tasks, time);
    if (!recorder->charger.sees_schedule) /* a source that polls tells of unmapping itself */
        tasks_prune(&recorder->tasks, recorder->delivered);
    tasks_charge_stops(&recorder->tasks, time, whole);
    if (whole) {
        if (recorder->charger.sees_switches)
            tasks_close(&recorder->tasks, time);
        vector_for_each (collector, &recorder->collectors)
            if (collector->hooks->make_whole)
                collector->hooks->make_whole(collector->state);
        naming_finish(recorder->naming);
    }
    flush_collectors(recorder, false);
}

void recorder_apply_pause(struct recorder *recorder, bool paused, uint64_t monotonic)
{
    if (paused == recorder->charger.paused)
        return;
    uint64_t time = recorder_time(recorder, monotonic);
    note_elapsed(recorder, time);
    tasks_close(&recorder->tasks, time);
    map_for_each (entry, &recorder->tasks.threads)
        ((struct live_thread *)entry->pointer)->account.has_reading = false;
    recorder->charger.paused = paused;
    recorder->paused_since = time;
}

static void close_source(struct recorder *recorder)
{
    for (uint32_t i = 0; i < recorder->running_ns.count; i++)
        recorder->running_ns.items[i] = recorder_running_time(recorder, i);
    struct source *source = TAKE(recorder->source);
    source->close(source);
}

void recorder_finish(struct recorder *recorder, uint64_t end, const struct rusage *usage)
{
    recorder->end = end;
    close_source(recorder);
    event_queue_advance(recorder->queue, UINT64_MAX);
    recorder_step(recorder, UINT64_MAX);
    uint64_t time = recorder_time(recorder, end);
    tasks_end(&recorder->tasks, time);
    tasks_charge_stops(&recorder->tasks, time, true);
    note_elapsed(recorder, GREATER(time, 1));

    bool was_paused = run_at(recorder->store, recorder->run)->paused_ns;
    if (!recorder->options->keep_last_s)
        balance_settle(&recorder->tasks.balance, &recorder->charger, recorder->run,
                       was_paused ? NULL : usage,
                       recorder->keeps_sampling || recorder->target.kind == TARGET_MACHINE
                           ? 0
                           : recorder->running_ns.items[0]);
    vector_for_each (collector, &recorder->collectors)
        if (collector->hooks->finish)
            collector->hooks->finish(collector->state);
    naming_finish(recorder->naming);
    flush_collectors(recorder, true);
    progress_end();
    run_edit(recorder->store, recorder->run)->finished = true;
}

struct error *recorder_replay(const struct record_options *options, struct replay_script *script,
                              struct store *store)
{
    AUTO(recorder_free) struct recorder recorder;
    TRY(recorder_open(&recorder, options, store));
    TRY(recorder_start(&recorder, replay_source_open(script, recorder.queue)));
    recorder.start = script->start;
    const struct rusage *usage = &script->usage;
    recorder_finish(&recorder, script->end,
                    timerisset(&usage->ru_utime) || timerisset(&usage->ru_stime) ? usage : NULL);
    return NULL;
}
