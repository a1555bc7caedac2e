/* The recorder as the host of its collectors. */
#include "base/clock.h"
#include "record/recorder.h"

static struct recorder *recorder_of(const struct collector_host *host)
{
    return (struct recorder *)((char *)host - offsetof(struct recorder, host));
}

uint64_t recorder_time(const struct recorder *recorder, uint64_t monotonic)
{
    monotonic = LESSER(monotonic, recorder->end);
    return monotonic - LESSER(monotonic, recorder->start);
}

uint64_t recorder_running_time(const struct recorder *recorder, uint32_t series)
{
    struct source *source = recorder->source;
    return source && source->running_time ? source->running_time(source, series)
                                          : recorder->running_ns.items[series];
}

static void pause_source(struct recorder *recorder, bool paused)
{
    if (recorder->source && recorder->source->set_paused)
        recorder->source->set_paused(recorder->source, paused);
}

void recorder_set_paused(struct recorder *recorder, bool paused, uint64_t monotonic)
{
    if (!recorder->keeps_sampling)
        pause_source(recorder, paused);
    if (monotonic <= recorder->delivered) {
        recorder_apply_pause(recorder, paused, recorder->delivered);
        return;
    }
    struct event *event = event_new(EVENT_CUSTOM, 0, 0, monotonic, 0);
    event->custom.owner = recorder;
    event->custom.size = paused;
    event_queue_push(recorder->queue, event);
}

static uint64_t run_time(const struct collector_host *host, uint64_t monotonic)
{
    return recorder_time(recorder_of(host), monotonic);
}

static const struct address_space *address_space(const struct collector_host *host, uint32_t pid)
{
    const struct live_process *process = map_pointer(&recorder_of(host)->tasks.processes, pid);
    return process ? &process->space : NULL;
}

static thread_id thread(struct collector_host *host, uint32_t pid, uint32_t tid, uint64_t monotonic)
{
    return tasks_thread(&recorder_of(host)->tasks, pid, tid, run_time(host, monotonic))
        ->history.thread;
}

static uint64_t running_time(const struct collector_host *host, uint32_t series)
{
    return recorder_running_time(recorder_of(host), series);
}

static void charge_samples(struct collector_host *host)
{
    struct recorder *recorder = recorder_of(host);
    tasks_charge_stops(&recorder->tasks, recorder_time(recorder, recorder->delivered), true);
}

static bool is_paused(const struct collector_host *host)
{
    return recorder_of(host)->charger.paused;
}

static void set_paused(struct collector_host *host, bool paused, uint64_t monotonic)
{
    recorder_set_paused(recorder_of(host), paused, monotonic);
}

static void keep_sampling(struct collector_host *host)
{
    recorder_of(host)->keeps_sampling = true;
    pause_source(recorder_of(host), false);
}

static bool ask_for_vectors(struct collector_host *host, uint32_t pid, uint32_t tid)
{
    struct source *source = recorder_of(host)->source;
    return source && source->ask_for_vectors && source->ask_for_vectors(source, pid, tid);
}

static uint64_t event_time(const struct collector_host *host)
{
    return recorder_of(host)->delivered;
}

struct error *recorder_open_collectors(struct recorder *recorder)
{
    static const struct collector_host_ops ops = {
        run_time,  address_space, thread,        running_time,    charge_samples,
        is_paused, set_paused,    keep_sampling, ask_for_vectors, event_time};
    recorder->host = (struct collector_host){
        .ops = &ops,
        .store = recorder->store,
        .run = recorder->run,
        .modules = recorder->modules,
        .stacks = recorder->stacks,
        .queue = recorder->queue,
        .target = recorder->target.kind,
        .source = recorder->options->source,
        .window_ns = (uint64_t)(recorder->options->keep_last_s * SECOND),
    };
    for (const struct collector_use *use = recorder->options->collectors; use && use->hooks;
         use++) {
        void *state = NULL;
        TRY(use->hooks->open(&recorder->host, use->options, &state));
        if (state)
            vector_push(&recorder->collectors, (struct active_collector){use->hooks, state});
    }
    for (size_t i = 0; i < recorder->host.requests.events.count; i++)
        vector_push(&recorder->running_ns, 0);
    return NULL;
}
