/* Turns the records of the rings into events. */
#include "arch/perf_registers.h"
#include "process/events/arguments.h"
#include "process/events/perf_records.h"
#include "source/perf/state.h"

#include <limits.h>

enum {
    LONGEST_SIDEBAND_RECORD = PATH_MAX + 128,
    SAMPLES_AT_ONCE = 256,
    SLICES_A_SURVEY = 3,
};

/* What every sample opens with. */
struct sample_start {
    struct perf_event_header header;
    uint64_t id, ip;
    uint32_t pid, tid;
    uint64_t time;
};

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
        if (perf->attachment)
            attachment_note_fork(perf->attachment, event);
        perf->shedding.births += !sees_strangers(perf);
    }
    if (event->type == EVENT_FORK || event->type == EVENT_EXEC)
        map_insert(&perf->described, event->pid);
    procfs_forget_ended(&perf->described, &perf->described_left, false);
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
        cpu_watch_note(&perf->cpus, event);
        cpu_times_note(&perf->cpu_times, event);
        bursts_note_sideband(&perf->bursts, event);
    }
}

void perf_push_sideband(struct perf_source *perf, struct event *event)
{
    takeover_review(perf->takeover, event);
    note_sideband(perf, event);
    uint32_t mapper = event->type == EVENT_MAP ? event->pid : 0;
    event_queue_push(perf->queue, event);
    if (mapper)
        takeover_note_mapping(perf->takeover, mapper);
}

static uint32_t type_of(struct cursor record)
{
    return cursor_u32(&record);
}

/* Or else it is a side-band record, in a ring that holds both. */
static bool concerns_samples(uint32_t type)
{
    return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_LOST ||
           type == PERF_RECORD_LOST_SAMPLES || type == PERF_RECORD_THROTTLE;
}

static void drain_sideband(struct perf_source *perf, struct cpu_rings *pair)
{
    const struct perf_event_attr *attributes =
        perf_events_attributes(&perf->events, SERIES_SIDEBAND);
    for (struct cursor record; ring_next(&pair->sideband, &record);) {
        if (perf->rings.is_shared && concerns_samples(type_of(record)))
            continue;
        struct event *event = perf_record_decode(&record, attributes, machine_native());
        if (!event)
            continue;
        event->cpu = (uint32_t)pair->cpu;
        perf_push_sideband(perf, event);
    }
    if (!perf->rings.is_shared)
        ring_release(&pair->sideband);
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

/* Copying the stack is most of the work, so a sample that is dropped is not even decoded. */
static void choose_sample(struct perf_source *perf, struct cursor record, struct sample_start start,
                          int cpu)
{
    uint32_t series = (uint32_t)map_value(&perf->events.series_by_id, start.id);
    bool of_burst = series == SERIES_BURST, of_clock = !series || of_burst;
    uint64_t ns = of_clock ? bursts_weigh(&perf->bursts, start.tid, start.time, of_burst) : 0;
    if (of_clock && !ns)
        return;
    perf->shedding.burst_ns += of_burst ? ns : 0;
    unsigned stands_for = thinning_weigh(&perf->thinning, start.tid, series);
    if (stands_for > 1 && !perf->has_thinned) {
        perf->has_thinned = true;
        event_queue_warn(
            perf->queue,
            "The recorder could not always keep up, and lowered the rate meanwhile. It "
            "kept samples at random and weighted them up, so sums and shares hold.");
    }
    if (stands_for)
        vector_push(&perf->chosen,
                    (struct chosen_sample){record, ns, series, stands_for, cpu, NULL});
}

/* On any thread of the pool. */
static void decode_chosen(void *source, size_t index)
{
    struct perf_source *perf = source;
    struct chosen_sample *chosen = &perf->chosen.items[index];
    struct event *event = perf_record_decode(
        &chosen->record, perf_events_attributes(&perf->events, chosen->series), machine_native());
    if (!(chosen->event = event))
        return;
    event->cpu = (uint32_t)chosen->cpu;
    event->sample.series = chosen->ns ? 0 : chosen->series;
    event->sample.weight = (chosen->ns ? chosen->ns : event->sample.weight) * chosen->stands_for;
}

static void push_chosen(struct perf_source *perf)
{
    uint64_t start = clock_now();
    pool_run(perf->pool, perf->chosen.count, decode_chosen, perf);
    vector_for_each (chosen, &perf->chosen) {
        if (!chosen->event)
            continue;
        perf->drained_bytes += sizeof *chosen->event + chosen->event->sample.state.stacks[0].size;
        event_queue_push(perf->queue, admit_sample(perf, chosen->event));
    }
    uint64_t now = clock_now();
    thinning_note_copying(&perf->thinning, perf->chosen.count, now - start);
    pool_note_work(perf->pool, now, now - start);
    perf->chosen.count = 0;
}

/* Whether a shared ring has been too full for a side-band record, since this last asked. */
static bool was_brimful(const struct perf_source *perf, struct ring *ring)
{
    size_t most_held = ring->most_held;
    ring->most_held = 0;
    return perf->rings.is_shared && most_held + LONGEST_SIDEBAND_RECORD > ring->size;
}

/* All series end their other records alike. */
static void push_notice(struct perf_source *perf, struct ring *ring, struct cursor record)
{
    struct event *event =
        perf_record_decode(&record, perf_events_attributes(&perf->events, 0), machine_native());
    if (event && event->type == EVENT_LOST) {
        perf->lost_samples += event->lost.samples;
        perf->must_rescan |= event->lost.maybe_mappings = was_brimful(perf, ring);
    }
    if (event)
        event_queue_push(perf->queue, event);
}

static void choose_from_ring(struct perf_source *perf, struct cpu_rings *pair, uint64_t until)
{
    struct ring *ring = &pair->samples;
    struct cursor record;
    for (uint64_t position = ring->tail; ring_next(ring, &record); position = ring->tail) {
        struct sample_start start;
        if (type_of(record) != PERF_RECORD_SAMPLE || cursor_left(&record) < sizeof start) {
            if (concerns_samples(type_of(record)))
                push_notice(perf, ring, record);
            continue;
        }
        memcpy(&start, record.at, sizeof start);
        if (start.time > until) {
            ring->tail = position;
            return;
        }
        choose_sample(perf, record, start, pair->cpu);
    }
}

static void drain_samples(struct perf_source *perf, uint64_t until)
{
    struct cpu_rings *pairs = perf->rings.cpus.items;
    thinning_note_queue(&perf->thinning, event_queue_fullness(perf->queue));
    for (size_t i = 0, released = 0, count = perf->rings.cpus.count; i < count; i++) {
        choose_from_ring(perf, &pairs[i], until);
        if (perf->chosen.count < SAMPLES_AT_ONCE && i + 1 < count)
            continue;
        push_chosen(perf);
        while (released <= i)
            ring_release(&pairs[released++].samples);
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

/* Sets the rate by how soon the samples must be read. Returns how many will be copied. */
static size_t survey_rings(struct perf_source *perf)
{
    size_t samples = 0, least_room = UINT32_MAX;
    vector_for_each (pair, &perf->rings.cpus) {
        size_t held = ring_held(&pair->samples);
        samples += held / pair->stack_bytes;
        least_room = LESSER(least_room, (pair->samples.size - held) / pair->stack_bytes);
    }
    thinning_note_rings(&perf->thinning, clock_now(), samples,
                        least_room * SECOND / perf->rings.samples_a_second);
    return samples >> perf->thinning.for_rings;
}

/* The samples are fixed first, so that the side-band records that they depend on are read before
 * them. */
void perf_drain(struct perf_source *perf, uint64_t horizon)
{
    vector_for_each (pair, &perf->rings.cpus)
        ring_refresh(&pair->samples);
    size_t slices = survey_rings(perf) / SAMPLES_AT_ONCE;
    vector_for_each (pair, &perf->rings.cpus) {
        ring_refresh(&pair->sideband);
        drain_sideband(perf, pair);
    }
    /* A flood goes to the recorder in slices of time, each while it is still in a cache. */
    for (; slices > 1 && perf->horizon < horizon; slices--) {
        perf->horizon += (horizon - perf->horizon) / slices;
        drain_samples(perf, perf->horizon);
        event_queue_advance(perf->queue, perf->horizon);
        if (slices % SLICES_A_SURVEY == 0)
            survey_rings(perf);
    }
    drain_samples(perf, UINT64_MAX);
    perf->horizon = GREATER(perf->horizon, horizon);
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
    vector_for_each (pair, &perf->rings.cpus)
        loss->lost.maybe_mappings |= loss->lost.samples && was_brimful(perf, &pair->samples);
    event_queue_push(perf->queue, loss);
}
