#include "collect/counters/event_log.h"

#include "base/clock.h"
#include "source/counters/sampling.h"
#include "store/tables/counters/event_coverage.h"

#include <math.h>

/* The two times are read a moment apart, so they never agree exactly. */
#define WHOLE_COVERAGE 0.99

struct logged_event {
    const struct counter *counter;
    bool takes_turns;
    struct VECTOR(uint32_t) series; /* one for each kind of core */
    /* Rows wait here until it is known for how much of their time the event was counted. */
    struct VECTOR(struct sample) samples;
    struct VECTOR(struct memory_access) accesses;
    uint64_t settled_cpu_ns, settled_running_ns;
};

struct event_log {
    struct collector_host *host;
    struct counters counters;
    struct logged_event *events;
    struct map event_of_series;
};

struct event_log *event_log_new(struct collector_host *host, struct counters *counters)
{
    struct event_log *log = xmalloc(sizeof *log);
    *log = (struct event_log){host, *counters,
                              .events = xcalloc(counters->count, sizeof *log->events)};
    *counters = (struct counters){0};
    AUTO(vector_free) struct sampled_events sampled = {0};
    sampling_lay_out(&log->counters, &sampled);
    vector_for_each (one, &sampled) {
        uint32_t series = host_add_event(host, &one->event);
        if (!one->event.attributes.sample_period)
            continue;
        struct logged_event *event = &log->events[one->counter - log->counters.items];
        event->counter = one->counter;
        /* Time on cores that lack an event must not be taken for time without a counter. */
        event->takes_turns =
            encoding_is_hardware(one->counter->encodings.items) && !one->counter->some_cores;
        vector_push(&event->series, series);
        map_insert(&log->event_of_series, series)->pointer = event;
    }
    return log;
}

void event_log_take(void *state, const struct event *event, const struct event_place *place)
{
    struct event_log *log = state;
    const struct sample_event *taken = &event->sample;
    struct logged_event *logged =
        event->type == EVENT_SAMPLE ? map_pointer(&log->event_of_series, taken->series) : NULL;
    if (!logged)
        return;
    uint64_t time = host_time(log->host, event->time) / MICROSECOND * MICROSECOND;
    if (counter_samples_memory(logged->counter)) {
        struct memory_access access = {time,          taken->data_address,
                                       taken->weight, place->thread,
                                       place->stack,  .latency = (uint32_t)taken->data_latency};
        if (!memory_access_decode(taken->data_source, &access))
            return;
        AUTO_FREE char *object = host_data_name(log->host, event->pid, access.address);
        if (object)
            access.object = text_intern_bytes(log->host->store, object, strcspn(object, "+"));
        vector_push(&logged->accesses, access);
    }
    vector_push(&logged->samples,
                (struct sample){time, taken->weight, place->thread, place->stack, .count = 1});
}

static double coverage(const struct logged_event *event, uint64_t running_ns, uint64_t cpu_ns)
{
    double share =
        event->takes_turns && running_ns && cpu_ns ? (double)running_ns / (double)cpu_ns : 1;
    return share < WHOLE_COVERAGE ? share : 1;
}

static metric_id metric_of(struct store *store, const struct counter *counter)
{
    return metric_named(store, counter->name,
                        counter_is_clock(counter) ? UNIT_NANOSECONDS : UNIT_COUNT, QUALITY_SAMPLED);
}

static void add_access(struct store *store, const struct memory_access *access)
{
    memory_access_add(store, access);
    if (access->is_store || !access->latency)
        return;
    metric_id latency = metric_named(store, METRIC_LOAD_LATENCY, UNIT_COUNT, QUALITY_ESTIMATED);
    if (access->source != DATA_SOURCE_L1)
        sample_add(store, &(struct sample){access->time_ns, access->weight * access->latency,
                                           access->thread, access->stack,
                                           measure_of_metric(store, latency), 1});
}

static void add_rows(struct store *store, struct logged_event *event, double share)
{
    measure_id measure = measure_of_metric(store, metric_of(store, event->counter));
    vector_for_each (sample, &event->samples) {
        sample->measure = measure;
        sample->weight = (uint64_t)llround((double)sample->weight / share);
        sample_add(store, sample);
    }
    vector_for_each (access, &event->accesses) {
        access->weight = (uint64_t)llround((double)access->weight / share);
        add_access(store, access);
    }
    event->samples.count = event->accesses.count = 0;
}

/* An event that never had a counter gets no metric, so that it cannot read as 0. */
static void note_coverage(struct collector_host *host, const struct logged_event *event,
                          uint64_t running_ns, uint64_t cpu_ns)
{
    const struct counter *counter = event->counter;
    struct store *store = host->store;
    run_id run = host->run;
    if (running_ns)
        event_coverage_intern(store,
                              &(struct event_coverage){run, metric_of(store, counter),
                                                       coverage(event, running_ns, cpu_ns),
                                                       counter->user_only, !counter->by_default});
    else if (cpu_ns && !counter->by_default)
        run_warn(store, run, "%s was not measured: it never got one of the processor's counters.",
                 counter->name);
    if (counter->some_cores && !counter->by_default)
        run_warn(store, run, "%s exists on only some kinds of core, and covers only those.",
                 counter->name);
}

void event_log_flush(void *state, bool last)
{
    struct event_log *log = state;
    uint64_t cpu_ns = log->host->ops->running_time(log->host, 0);
    for (size_t i = 0; i < log->counters.count; i++) {
        struct logged_event *event = &log->events[i];
        if (!event->counter || (!event->samples.count && !last))
            continue;
        uint64_t running_ns = 0;
        vector_for_each (series, &event->series)
            running_ns += log->host->ops->running_time(log->host, *series);
        if (event->samples.count) {
            add_rows(log->host->store, event,
                     coverage(event, running_ns - event->settled_running_ns,
                              cpu_ns - event->settled_cpu_ns));
            event->settled_running_ns = running_ns;
            event->settled_cpu_ns = cpu_ns;
        }
        if (last)
            note_coverage(log->host, event, running_ns, cpu_ns);
    }
}

void event_log_free(void *state)
{
    struct event_log *log = state;
    for (size_t i = 0; i < log->counters.count; i++) {
        vector_free(&log->events[i].series);
        vector_free(&log->events[i].samples);
        vector_free(&log->events[i].accesses);
    }
    free(log->events);
    counters_free(&log->counters);
    map_free(&log->event_of_series);
    free(log);
}
