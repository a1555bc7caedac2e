#include "collect/probe/collector.h"

#include "collect/probe/data/describe.h"
#include "collect/probe/digest.h"
#include "collect/probe/kernel_use.h"
#include "collect/probe/progress.h"
#include "emulate/model/caches.h"
#include "emulate/model/flow.h"
#include "emulate/model/predictor.h"
#include "process/live_files.h"
#include "store/tables/property.h"

#include <errno.h>

enum {
    FIRST_SAMPLES = 8, /* a process with fewer is over too soon */
    SCOUT_LENGTH = 400,
    PROBE_LENGTH = 1600,
    FOLLOW_UP_LENGTH = 200,
    LONGEST_GAP = 500, /* samples of a function between two probes */
    ENOUGH_PROBES = 20,
    MOST_FRUITLESS = 12, /* follow-ups in a row; after them only one in four is made */
    MOST_SPOTS = 100000,
    MOST_GRANULES = 300000,
    MOST_SUBJECTS = 256,
    /* A measured speed that is further than this from the model's is taken for a mismeasurement. */
    SPEED_TOLERANCE = 6,
};

/* Of one core. The rest of a hundredth is for looking at every sample. */
#define BUDGET 0.0085
#define MOST_SAVED (2 * MILLISECOND)
#define RESERVE (20 * MILLISECOND) /* the budget of so long */
/* Of all samples so far: functions with less are not probed, or not looked up in DWARF. */
#define WORTH_PROBING 0.001
#define WORTH_DESCRIBING 0.02
#define URGENT 0.05

/* A probe that waits for its thread's next sample, which tells its speed. */
struct pending {
    struct subject *subject;
    struct region *region;
    uint64_t time;
    struct digest digest;
};

struct prober {
    struct collector_host *host;
    struct store *store;
    struct map subjects; /* by pid */
    uint64_t samples, spots;
    uint64_t
        paid_until; /* on the events' clock: what was spent is within the budget from then on */
    struct pending pending;
    struct kernel_meter meter;
    struct laboratory *lab; /* made for the first probe */
};

struct laboratory {
    struct overlay *memory;
    struct emulator *emulator;
    struct random random;
    struct trace trace;
    struct progress progress;
    struct core_speed speed;
    struct caches caches;
    struct predictor predictor;
};

static void set_property(struct collector_host *host, const char *name, const char *text,
                         uint64_t number)
{
    struct store *store = host->store;
    property_intern(store, &(struct property){host->run, text_intern(store, name),
                                              text_intern(store, text), number});
}

static struct laboratory *open_laboratory(struct collector_host *host)
{
    struct laboratory *lab = xcalloc(1, sizeof *lab);
    lab->memory = overlay_new();
    lab->emulator = emulator_new(lab->memory);
    lab->random = random_fresh();
    lab->speed = core_speed_measure();
    caches_read_sizes(lab->caches.bytes);
    for (unsigned level = 0; level < CACHE_LEVELS; level++) {
        AUTO_FREE char *name = xformat(PROPERTY_CACHE, level + 1);
        set_property(host, name, "", lab->caches.bytes[level]);
    }
    return lab;
}

static void settle_pending(struct prober *prober)
{
    if (TAKE(prober->pending.subject))
        probe_add(prober->store, &prober->pending.digest.row);
}

static void retire(struct prober *prober, struct subject *subject)
{
    if (prober->pending.subject == subject)
        settle_pending(prober);
    map_for_each (entry, &subject->regions) {
        const struct region *region = entry->pointer;
        if (region->probes && (double)region->samples >= WORTH_DESCRIBING * (double)prober->samples)
            region_describe(region, prober->host);
    }
    prober->spots -= subject->spots.by_address.count;
    subject_free(subject);
}

static void retire_all(struct prober *prober)
{
    map_for_each (entry, &prober->subjects)
        retire(prober, entry->pointer);
    map_free(&prober->subjects);
    if (prober->lab)
        map_free(&prober->lab->caches.granules);
}

static struct trace_request run_trace(struct prober *prober, struct subject *subject,
                                      struct region *region, const struct event *event,
                                      uint32_t length)
{
    struct laboratory *lab = prober->lab;
    struct trace_request request = {&subject->spots, region->range, length, &lab->random};
    subject_load(subject, region, event, lab->memory, lab->emulator);
    trace_run(&lab->trace, lab->emulator, lab->memory, &request);
    region->needs_vectors |= lab->trace.unknowns * 64 > lab->trace.steps.count;
    caches_place(&lab->caches, &lab->trace, &region->footprint, subject->pid);
    return request;
}

static void follow_up(struct prober *prober, struct subject *subject, struct region *region,
                      const struct event *event)
{
    struct laboratory *lab = prober->lab;
    struct digest *digest = &prober->pending.digest;
    double gap = (double)(event->time - prober->pending.time),
           period = (double)event->sample.weight;
    if (region != prober->pending.region) {
        progress_finish(&lab->progress, NULL, 0);
    } else if (gap > 0.8 * period && gap < 1.2 * period && lab->progress.series.count &&
               (region->fruitless++ < MOST_FRUITLESS || region->fruitless % 4 == 0)) {
        run_trace(prober, subject, region, event, FOLLOW_UP_LENGTH);
        double expected = gap * lab->speed.clock_rate * digest->whole_steps / digest->whole_cycles;
        double slowness = expected / progress_finish(&lab->progress, &lab->trace, expected);
        const struct probe *row = &digest->row;
        if (slowness < SPEED_TOLERANCE && slowness > 1.0 / (4 * SPEED_TOLERANCE))
            digest->row.measured_cycles =
                (uint32_t)(slowness * (row->compute_cycles + row->memory_cycles +
                                       row->branch_cycles + row->sharing_cycles));
        region->fruitless = row->measured_cycles ? 0 : region->fruitless;
    }
    settle_pending(prober);
}

static location_id location_of(const struct subject *subject, uint64_t address)
{
    return address ? host_location(subject->host, subject->pid, address, false) : 0;
}

static bool follows_system_call(struct subject *subject, const struct spot *spot)
{
    const uint64_t call_length = 2;
    return spots_at(&subject->spots, spot->address - call_length)->operation->kind ==
           OPERATION_SYSTEM_CALL;
}

static struct digest study(struct prober *prober, struct subject *subject, struct region *region,
                           const struct event *event, const struct event_place *place)
{
    struct laboratory *lab = prober->lab;
    struct trace *trace = &lab->trace;
    const struct spot *start =
        spots_at(&subject->spots, registers_pc(&event->sample.state.registers));
    bool scouts = region->probes++ < 2 && start->traces < UNFAMILIAR;
    struct trace_request request =
        run_trace(prober, subject, region, event, scouts ? SCOUT_LENGTH : PROBE_LENGTH);
    region->rewrites_data |= flow_follow(trace);
    predictor_run(&lab->predictor, trace);
    if (subject->sharing)
        sharing_check(subject->sharing, trace, place->thread);
    progress_start(&lab->progress, trace);

    struct digest digest = trace_digest(trace, region->range, &lab->speed);
    struct probe *row = &digest.row;
    row->time_ns = host_time(prober->host, event->time);
    row->thread = place->thread;
    row->stack = place->stack;

    row->working_set = footprint_bytes(&region->footprint);
    row->access = location_of(subject, digest.access);
    row->branch = location_of(subject, digest.branch);
    row->rewrites_data = region->rewrites_data;
    if ((row->makes_call = trace->ends_at_call)) {
        row->call = text_intern(prober->store, trace->call.name ? trace->call.name : "");
        row->call_size = trace->call.has_size ? trace->call.size + 1 : 0;
        if (!event->sample.state.kernel_depth && follows_system_call(subject, start))
            row->position |= POSITION_AFTER_SYSTEM_CALL;
    }
    if (row->familiarity > UNFAMILIAR &&
        8 * (row->memory_cycles + row->sharing_cycles) > row->compute_cycles) {
        struct specimen *specimen = &region->specimens[region->specimens_taken++ % SPECIMENS];
        specimen_take(specimen, trace, lab->emulator, &request);
        specimen->stack = place->stack;
        specimen->thread = place->thread;
    }
    return digest;
}

/* Where the program's memory cannot be read, every loaded value would be unknown. */
static bool can_read(struct prober *prober, const struct event *event)
{
    uint8_t byte;
    if (process_read(event->pid, registers_pc(&event->sample.state.registers), &byte, 1))
        return true;
    if (errno == EPERM || errno == ENOSYS)
        set_property(prober->host, PROPERTY_NO_PROBE, "the program's memory could not be read", 0);
    return false;
}

static void probe(struct prober *prober, struct subject *subject, struct region *region,
                  const struct event *event, const struct event_place *place)
{
    if (!can_read(prober, event))
        return;
    if (!prober->lab)
        prober->lab = open_laboratory(prober->host);
    settle_pending(prober);
    prober->pending = (struct pending){subject, region, event->time,
                                       study(prober, subject, region, event, place)};
    uint64_t patience = ++region->patience;
    region->next_sample = region->samples + LESSER(patience * patience / 128, LONGEST_GAP);
}

static bool wants_probe(struct prober *prober, const struct spot *spot, struct region *region,
                        const struct event *event)
{
    const struct registers *registers = &event->sample.state.registers;
    if (!region || !registers->known || !emulator_supports(registers->machine) ||
        region->samples < 3 || (double)region->samples < WORTH_PROBING * (double)prober->samples)
        return false;
    /* Hot code that is not yet understood comes first. The rest gets what that leaves. */
    bool is_urgent = region->probes < ENOUGH_PROBES &&
                     (double)region->samples >= URGENT * (double)prober->samples;
    if (!is_urgent && event->time < prober->paid_until + RESERVE)
        return false;
    if (region->samples >= region->next_sample)
        return true;
    /* Code that no trace has run yet, such as a later loop, is worth a new look. */

    if (spot && spot->trace)
        return false;
    region->patience -= region->patience / 4;
    return true;
}

static struct subject *subject_of(struct prober *prober, const struct event *event,
                                  thread_id thread)
{
    struct subject *subject = map_pointer(&prober->subjects, event->pid);
    if (!subject) {
        if (prober->subjects.count == MOST_SUBJECTS)
            retire_all(prober);
        subject = map_insert(&prober->subjects, event->pid)->pointer =
            subject_new(prober->host, event->pid);
        subject->first_thread = thread;
        enum machine machine = event->sample.state.registers.machine;
        if (machine && !emulator_supports(machine))
            set_property(prober->host, PROPERTY_NO_PROBE, "only x86-64 code is emulated", 0);
    }
    if (thread != subject->first_thread && !subject->sharing &&
        run_at(prober->store, prober->host->run)->cores > 1)
        subject->sharing = xcalloc(1, sizeof *subject->sharing);
    return subject;
}

static void take_sample(struct prober *prober, const struct event *event,
                        const struct event_place *place)
{
    struct subject *subject = subject_of(prober, event, place->thread);
    prober->samples++;
    if (++subject->samples < FIRST_SAMPLES)
        return;
    struct region *region = subject_region(subject, place->stack);
    struct spot *spot =
        map_pointer(&subject->spots.by_address, registers_pc(&event->sample.state.registers));
    if (region)
        region->samples++;
    if (spot)
        spot->samples++;
    uint64_t time = host_time(prober->host, event->time);
    bool follows = prober->pending.subject && prober->pending.digest.row.thread == place->thread;
    bool can_pay = event->time >= prober->paid_until;
    bool meters = can_pay && kernel_meter_is_due(&prober->meter, time);
    bool probes = can_pay && !follows && wants_probe(prober, spot, region, event);
    if (!follows && !meters && !probes)
        return;

    uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID), spots = subject->spots.by_address.count;
    if (meters)
        kernel_meter_read(&prober->meter, prober->store, place->thread, time,
                          host_time(prober->host, clock_now()));
    if (follows)
        follow_up(prober, subject, region, event);
    if (probes)
        probe(prober, subject, region, event, place);
    prober->spots += subject->spots.by_address.count - spots;
    if (prober->spots > MOST_SPOTS ||
        (prober->lab && prober->lab->caches.granules.count > MOST_GRANULES))
        retire_all(prober);
    uint64_t saved_since = event->time - LESSER(time, (uint64_t)(MOST_SAVED / BUDGET));
    prober->paid_until = GREATER(prober->paid_until, saved_since) +
                         (uint64_t)((double)(clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / BUDGET);
}

static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    struct prober *prober = state;
    if (event->type == EVENT_SAMPLE) {
        if (!event->sample.series)
            take_sample(prober, event, place);
        return;
    }
    if (event->type != EVENT_EXIT && event->type != EVENT_EXEC && event->type != EVENT_MAP)
        return;
    if (event->type == EVENT_EXIT)
        kernel_meter_forget(&prober->meter, place->thread);
    struct subject *subject = map_pointer(&prober->subjects, event->pid);
    if (!subject)
        return;
    if (event->type == EVENT_EXIT && event->tid != event->pid) {
        map_remove(&subject->thread_pointers, event->tid);
    } else if (event->type != EVENT_MAP ||
               subject_knows_code(subject,
                                  (struct address_range){event->map.start, event->map.end})) {
        retire(prober, subject);
        map_remove(&prober->subjects, event->pid);
    }
}

static struct error *open_prober(struct collector_host *host, const void *options, void **state)
{
    if (((const struct probe_options *)options)->disabled) {
        set_property(host, PROPERTY_NO_PROBE, "it was recorded with --no-probe", 0);
        return NULL;
    }
    struct prober prober = {
        .host = host,
        .store = host->store,
        .meter.sees_births = host->target == TARGET_LAUNCHED,
    };
    *state = xmemdup(&prober, sizeof prober);
    return NULL;
}

static void finish(void *state)
{
    retire_all(state);
}

static void keep_stacks(void *state, struct row_ids *kept)
{
    struct prober *prober = state;
    if (prober->pending.subject)
        vector_push(kept, prober->pending.digest.row.stack);
    map_for_each (entry, &prober->subjects)
        subject_keep_stacks(entry->pointer, kept);
}

static void close_prober(void *state)
{
    struct prober *prober = state;
    struct laboratory *lab = prober->lab;
    map_for_each (entry, &prober->subjects)
        subject_free(entry->pointer);
    map_free(&prober->subjects);
    kernel_meter_free(&prober->meter);
    if (lab) {
        emulator_free(lab->emulator);
        overlay_free(lab->memory);
        trace_free(&lab->trace);
        progress_free(&lab->progress);
        map_free(&lab->caches.granules);
    }
    free(lab);
    free(prober);
}

const struct collector collector_probe = {.open = open_prober,
                                          .event = take_event,
                                          .finish = finish,
                                          .keep_stacks = keep_stacks,
                                          .close = close_prober};
