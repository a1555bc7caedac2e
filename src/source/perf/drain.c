/* The thread that empties the rings. It does nothing slow, so that they do not overflow. */
#include "arch/perf_registers.h"
#include "base/system/thread.h"
#include "process/events/arguments.h"
#include "process/events/perf_records.h"
#include "source/perf/state.h"

#include <poll.h>

#define EAGER_ROUND MILLISECOND
#define CALM_ROUND (16 * MILLISECOND)
/* A record is stamped a moment before it can be read. */
#define HOLD_BACK (2 * MILLISECOND)

static bool sees_strangers(const struct perf_source *perf)
{
    return !perf->events.sideband.inherit;
}

static void describe(struct perf_source *perf, uint32_t pid, uint64_t time)
{
    if (!pid || map_find(&perf->described, pid))
        return;
    map_insert(&perf->described, pid);
    procfs_push_process(perf->queue, pid, time - 1);
}

static void note_sideband(struct perf_source *perf, struct event *event)
{
    if (event->type == EVENT_FORK) {
        if (sees_strangers(perf))
            describe(perf, event->fork.parent_pid, event->time);
        if (perf->is_attaching)
            map_insert(&perf->followed, event->tid);
    }
    if (event->type == EVENT_FORK || event->type == EVENT_EXEC)
        map_insert(&perf->described, event->pid);
    if (event->type == EVENT_EXEC && perf->executed_count < LENGTH(perf->executed)) {
        perf->executed[perf->executed_count++] = event->pid;
        perf->executed_at = event->time;
    }
    if (event->type == EVENT_LOST) {
        perf->lost_sideband += event->lost.samples;
        perf->must_rescan = event->lost.maybe_mappings = true;
        event->lost.samples = 0;
    }
    if (perf->source.sees_switches)
        waiters_note(&perf->waiters, event);
    if (!sees_strangers(perf)) {
        cpu_times_note(&perf->cpu_times, event);
        bursts_note_sideband(&perf->bursts, event);
    }
}

static void drain_sideband(struct perf_source *perf, struct cpu_rings *pair)
{
    for (struct cursor record; ring_next(&pair->sideband, &record);) {
        struct event *event = perf_record_decode(&record, &perf->events.sideband, machine_native());
        if (!event)
            continue;
        event->cpu = (uint32_t)pair->cpu;
        takeover_review(perf->takeover, event);
        note_sideband(perf, event);
        uint32_t mapper = event->type == EVENT_MAP ? event->pid : 0;
        event_queue_push(perf->queue, event);
        if (mapper)
            takeover_note_mapping(perf->takeover, mapper);
    }
}

/* A sample's identifier is its first word, and any other record's its last. */
static uint32_t series_of(const struct perf_source *perf, struct cursor record)
{
    bool is_sample = cursor_u32(&record) == PERF_RECORD_SAMPLE;
    cursor_bytes(&record, is_sample ? 4 : cursor_left(&record) - 8);
    return (uint32_t)map_value(&perf->events.series_by_id, cursor_u64(&record));
}

static struct event *new_loss(uint32_t pid, uint32_t tid, uint64_t time, uint64_t samples)
{
    struct event *event = event_new(EVENT_LOST, pid, tid, time, 0);
    event->lost.samples = samples;
    return event;
}

static struct event *admit_sample(struct perf_source *perf, struct event *sample)
{
    if (event_queue_is_full(perf->queue)) {
        struct event *loss = new_loss(sample->pid, sample->tid, sample->time, 1);
        free(sample);
        return loss;
    }
    if (sees_strangers(perf))
        describe(perf, sample->pid, sample->time);
    /* Some kernels give io_uring's threads user registers, with nothing in these two. */
    struct registers *registers = &sample->sample.state.registers;
    if (!registers_pc(registers) && !registers_sp(registers))
        registers->known = 0;
    cpu_times_note(&perf->cpu_times, sample);
    takeover_review(perf->takeover, sample);
    return sample;
}

static void drain_samples(struct perf_source *perf, struct cpu_rings *pair)
{
    for (struct cursor record; ring_next(&pair->samples, &record);) {
        uint32_t series = series_of(perf, record);
        struct event *event = perf_record_decode(
            &record, perf_events_attributes(&perf->events, series), machine_native());
        if (!event)
            continue;
        event->cpu = (uint32_t)pair->cpu;
        if (event->type == EVENT_LOST) {
            perf->lost_samples += event->lost.samples;
        } else if (event->type == EVENT_SAMPLE) {
            event->sample.series = series == SERIES_BURST ? 0 : series;
            if (!event->sample.series &&
                !bursts_weigh(&perf->bursts, event, series == SERIES_BURST)) {
                free(event);
                continue;
            }
            event = admit_sample(perf, event);
        }
        event_queue_push(perf->queue, event);
    }
}

/* The record of a mapping may be among what was lost. */
static void rescan(struct perf_source *perf)
{
    AUTO(vector_free) struct ids gone = {0};
    map_for_each (entry, &perf->described)
        if (!procfs_push_maps(perf->queue, (uint32_t)entry->key, clock_now()))
            vector_push(&gone, (uint32_t)entry->key);
    vector_for_each (pid, &gone)
        map_remove(&perf->described, *pid);
    perf->must_rescan = false;
}

/* An exec is announced before its arguments are in place, so a recent one gets another try. */
static void read_arguments(struct perf_source *perf)
{
    size_t kept = 0;
    for (const uint32_t *pid = perf->executed; pid < perf->executed + perf->executed_count; pid++) {
        struct procfs_stat stat;
        if (!arguments_push(perf->queue, *pid) && procfs_read_stat(*pid, *pid, &stat) &&
            stat.state != 'Z' && clock_now() < perf->executed_at + SECOND)
            perf->executed[kept++] = *pid;
    }
    perf->executed_count = kept;
}

/* The samples are fixed first, so that the side-band records that they depend on are read before
 * them. */
void perf_drain(struct perf_source *perf)
{
    vector_for_each (pair, &perf->rings.cpus)
        ring_refresh(&pair->samples);
    vector_for_each (pair, &perf->rings.cpus) {
        ring_refresh(&pair->sideband);
        drain_sideband(perf, pair);
    }
    vector_for_each (pair, &perf->rings.cpus)
        drain_samples(perf, pair);
    read_arguments(perf);
    bursts_review(&perf->bursts, clock_now());
    if (perf->must_rescan)
        rescan(perf);
}

void perf_count_last_losses(struct perf_source *perf)
{
    uint64_t samples = perf_events_lost(&perf->events, 0);
    struct event *loss = new_loss(0, 0, clock_now(), samples - LESSER(samples, perf->lost_samples));
    loss->lost.maybe_mappings =
        perf_events_lost(&perf->events, SERIES_SIDEBAND) > perf->lost_sideband;
    event_queue_push(perf->queue, loss);
}

/* At random times, so that no wait can hide between the rounds. */
static uint64_t time_to_next_round(struct perf_source *perf, uint64_t now)
{
    bool eager =
        perf->source.sees_switches && !perf->paused && waiters_are_eager(&perf->waiters, now);
    /* Programs are started in series, and a brief one must be met alive. */
    eager |= now < perf->executed_at + 2 * CALM_ROUND;
    uint64_t mean = eager ? EAGER_ROUND : CALM_ROUND;
    return mean / 2 + random_below(&perf->random, mean);
}

void *perf_watch(void *source)
{
    struct perf_source *perf = source;
    thread_become_prompt();
    AUTO(vector_free) struct VECTOR(struct pollfd) polled = {0};
    vector_push(&polled, (struct pollfd){perf->stop_signal, POLLIN, 0});
    vector_for_each (pair, &perf->rings.cpus) {
        vector_push(&polled, (struct pollfd){pair->samples.descriptor, POLLIN, 0});
        vector_push(&polled, (struct pollfd){pair->sideband.descriptor, POLLIN, 0});
    }
    while (!polled.items[0].revents) {
        uint64_t next_burst = perf->paused ? UINT64_MAX : bursts_run(&perf->bursts, &perf->random);
        uint64_t now = clock_now();
        perf_drain(perf);
        if (!perf->paused)
            cpu_times_round(&perf->cpu_times, now);
        if (perf->source.sees_switches)
            waiters_round(&perf->waiters, perf->queue, now, perf->paused);
        event_queue_advance(perf->queue, now - HOLD_BACK);
        takeover_call_recorder(perf->takeover, now - HOLD_BACK);
        struct timespec timeout = clock_timespec(
            LESSER(time_to_next_round(perf, now), next_burst - LESSER(next_burst, now)));
        ppoll(polled.items, polled.count, &timeout, NULL);
    }
    return NULL;
}
