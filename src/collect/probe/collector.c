#include "collect/probe/collector.h"

#include "collect/probe/ceilings.h"
#include "collect/probe/data/describe.h"
#include "collect/probe/kernel_use.h"
#include "collect/probe/progress.h"
#include "collect/probe/trace_summary.h"
#include "emulate/model/caches.h"
#include "emulate/model/flow.h"
#include "emulate/model/predictor.h"
#include "process/live_files.h"
#include "source/obstacle.h"
#include "store/tables/interpreter_code.h"
#include "store/tables/property.h"

#include <errno.h>

enum {
    FIRST_SAMPLES = 8, /* a process with fewer is over too soon */
    FIRST_LOOK_LENGTH = 400,
    PROBE_LENGTH = 1600,
    FOLLOW_UP_LENGTH = 200,
    LONGEST_GAP = 500, /* samples of a function between two probes */
    FIRST_PROBES = 16,
    ENOUGH_PROBES = 20,
    MOST_FRUITLESS = 12, /* follow-ups in a row; after them only one in four is made */
    BLIND = 256,         /* a trace with one unknown in so many steps has lost its way */
    MOST_PASSED_OVER = 4,
    /* Probes that make a ceiling worth measuring. A short run has fewer. */
    FEWEST_STREAMING = 8,
    FEWEST_NUMERIC = 4,
    MOST_INSTRUCTIONS = 100000,
    MOST_GRANULES = 300000,
    MOST_PROCESSES = 256,
    /* A measured speed that is further than this from the model's is taken for a mismeasurement. */
    SPEED_TOLERANCE = 6,
};

/* Of one core. The rest of a hundredth is for looking at every sample. */
#ifdef __SANITIZE_ADDRESS__
#define BUDGET 0.085 /* emulating is about ten times as slow, and should find as much */
#else
#define BUDGET 0.0085
#endif
#define MOST_SAVED (2 * MILLISECOND)
/* The first probes of each function get five times the budget, so that a run of a fifth of a
 * second is explained too. That ends once they have had so much. */
#define HEAD_START (12 * MILLISECOND)
#define RESERVE (20 * MILLISECOND) /* the budget of so long */
/* Of all samples so far: functions with less are not probed, or not looked up in DWARF. */
#define WORTH_PROBING 0.001
#define WORTH_DESCRIBING 0.02
#define URGENT 0.05
/* Where only a window is kept, the probes start afresh after so long. What they learnt before would
 * only fill memory, and outweigh the code that runs now. */
#define LEAST_REMEMBERED (60 * SECOND)
#define WINDOWS_REMEMBERED 4
/* Between two requests for vector registers, and until they are taken for refused. */
#define ASKING_REST (20 * MILLISECOND)
#define ASKING_PATIENCE (400 * MILLISECOND)

/* A probe that waits for its thread's next sample, which tells its speed. */
struct pending_probe {
    struct probed_process *process;
    struct probed_function *probed;
    uint64_t time;
    bool is_between_ticks;
    struct trace_summary summary;
};

struct prober {
    struct collector_host *host;
    struct store *store;
    struct map processes;               /* by pid */
    uint64_t samples, first_sampled_at; /* since the probes last started afresh */
    uint64_t spent_early, passed_over;
    uint32_t streaming_probes, numeric_probes;
    uint64_t
        paid_until; /* on the events' clock: what was spent is within the budget from then on */
    struct pending_probe pending;
    struct kernel_meter meter;
    bool was_refused;            /* the memory of some process */
    struct probe_engine *engine; /* made for the first probe */
};

struct probe_engine {
    struct overlay *memory;
    struct emulator *emulator;
    struct random random;
    struct trace trace;
    struct progress progress;
    struct caches caches;
    struct predictor predictor;
};

static void set_property(struct collector_host *host, const char *name, const char *text,
                         uint64_t number)
{
    run_add_property(host->store, host->run, name, text, number);
}

static struct probe_engine *open_engine(struct collector_host *host)
{
    struct probe_engine *engine = xcalloc(1, sizeof *engine);
    engine->memory = overlay_new();
    engine->emulator = emulator_new(engine->memory);
    engine->random = random_fresh();
    engine->caches.speed = core_speed_measure();
    engine->caches.has_huge_page = process_has_huge_page;
    set_property(host, PROPERTY_CLOCK, "", (uint64_t)(engine->caches.speed.clock_rate * SECOND));
    caches_read_sizes(engine->caches.bytes);
    for (unsigned level = 0; level < CACHE_LEVELS; level++) {
        AUTO_FREE char *name = xformat(PROPERTY_CACHE, level + 1);
        set_property(host, name, "", engine->caches.bytes[level]);
    }
    return engine;
}

static void settle_pending(struct prober *prober)
{
    if (TAKE(prober->pending.process))
        probe_add(prober->store, &prober->pending.summary.row);
}

static bool is_worth_describing(const struct prober *prober, const struct probed_function *probed)
{
    return probed->probes && (double)probed->samples >= WORTH_DESCRIBING * (double)prober->samples;
}

static void retire(struct prober *prober, struct probed_process *process)
{
    if (prober->pending.process && prober->pending.process == process)
        settle_pending(prober);
    map_for_each (entry, &process->functions) {
        const struct probed_function *probed = entry->pointer;
        if (is_worth_describing(prober, probed))
            probed_function_describe(probed, prober->host);
    }
    probed_process_free(process);
}

static void retire_all(struct prober *prober)
{
    map_for_each (entry, &prober->processes)
        retire(prober, entry->pointer);
    map_free(&prober->processes);
    if (prober->engine)
        map_free(&prober->engine->caches.granules);
}

static struct trace_request run_trace(struct prober *prober, struct probed_process *process,
                                      struct probed_function *probed, const struct event *event,
                                      uint32_t length)
{
    struct probe_engine *engine = prober->engine;
    struct trace_request request = {&process->instructions, probed->range, length, &engine->random};
    probed_process_load(process, probed, event, engine->memory, engine->emulator);
    trace_run(&engine->trace, engine->emulator, engine->memory, &request);
    probed->needs_vectors |= engine->trace.unknowns * 64 > engine->trace.steps.count;
    caches_place(&engine->caches, &engine->trace, &probed->footprint, process->pid);
    return request;
}

static void follow_up(struct prober *prober, struct probed_process *process,
                      struct probed_function *probed, const struct event *event)
{
    struct probe_engine *engine = prober->engine;
    struct trace_summary *summary = &prober->pending.summary;
    double gap = (double)(event->time - prober->pending.time),
           period = (double)event->sample.weight;
    /* A longer gap may hide a time without a core. Stops come at random times, and ticks evenly. */
    bool is_stop =
        !strcmp(text_at(prober->store, run_at(prober->store, prober->host->run)->source), "ptrace");
    double shortest = is_stop || prober->pending.is_between_ticks ? 0.5 : 0.8,
           longest = is_stop ? 1.75 : 1.2;
    if (!probed || probed != prober->pending.probed) {
        progress_finish(&engine->progress, NULL, 0);
    } else if (gap > shortest * period && gap < longest * period && engine->progress.series.count &&
               (probed->fruitless++ < MOST_FRUITLESS || probed->fruitless % 4 == 0)) {
        run_trace(prober, process, probed, event, FOLLOW_UP_LENGTH);
        double expected =
            gap * engine->caches.speed.clock_rate * summary->whole_steps / summary->whole_cycles;
        double slowness = expected / progress_finish(&engine->progress, &engine->trace, expected);
        const struct probe *row = &summary->row;
        if (slowness < SPEED_TOLERANCE && slowness > 1.0 / (4 * SPEED_TOLERANCE))
            summary->row.measured_cycles =
                (uint32_t)(slowness * (row->compute_cycles + row->memory_cycles +
                                       row->branch_cycles + row->sharing_cycles));
        probed->fruitless = row->measured_cycles ? 0 : probed->fruitless;
    }
    settle_pending(prober);
}

static location_id location_of(const struct probed_process *process, uint64_t address)
{
    return address ? host_location(process->host, process->pid, address, false) : 0;
}

static bool follows_system_call(struct probed_process *process,
                                const struct decoded_instruction *decoded)
{
    const uint64_t call_length = 2;
    return instruction_cache_at(&process->instructions, decoded->address - call_length)
               ->operation->kind == OPERATION_SYSTEM_CALL;
}

static uint32_t count_streamed_lines(const struct trace *trace, const struct caches *caches)
{
    uint32_t count = 0;
    vector_for_each (access, &trace->accesses) {
        if (access->pattern != PATTERN_STREAM || !trace->steps.items[access->step].is_owned)
            continue;
        const struct placement *place = &caches->placements.items[access->line];
        count += !place->lingers && !place->is_recent && place->bytes > 2 * (float)caches->bytes[1];
    }
    return count;
}

static struct trace_summary trace_sample(struct prober *prober, struct probed_process *process,
                                         struct probed_function *probed, const struct event *event,
                                         const struct event_place *place)
{
    struct probe_engine *engine = prober->engine;
    struct trace *trace = &engine->trace;
    const struct decoded_instruction *start =
        instruction_cache_at(&process->instructions, registers_pc(&event->sample.state.registers));
    bool is_first_look = probed->probes++ < 2 && start->traces < UNFAMILIAR;
    struct trace_request request =
        run_trace(prober, process, probed, event, is_first_look ? FIRST_LOOK_LENGTH : PROBE_LENGTH);
    probed->blind_probes += trace->needs_vectors && !event->sample.vectors &&
                            trace->unknowns * BLIND > trace->steps.count;
    probed->rewrites_data |= flow_follow(trace);
    predictor_run(&engine->predictor, trace);
    if (process->sharing)
        sharing_check(process->sharing, trace, place->thread);
    progress_start(&engine->progress, trace);

    struct trace_summary summary =
        trace_summarise(trace, probed->range, &engine->caches, probed->rewrites_data);
    struct probe *row = &summary.row;
    row->time_ns = host_time(prober->host, event->time);
    row->thread = place->thread;
    row->stack = place->stack;

    row->streamed_lines = count_streamed_lines(trace, &engine->caches);
    prober->streaming_probes += row->streamed_lines > 0;
    prober->numeric_probes += row->flops > 0;
    probed->telling_probes += row->familiarity > UNFAMILIAR;
    row->working_set = footprint_bytes(&probed->footprint);
    row->access = location_of(process, summary.access);
    row->branch = location_of(process, summary.branch);
    row->chain = location_of(process, summary.chain);
    row->division = location_of(process, summary.division);
    if ((row->makes_call = trace->ends_at_call)) {
        row->call = text_intern(prober->store, trace->call.name ? trace->call.name : "");
        row->call_size = trace->call.has_size ? trace->call.size + 1 : 0;
        if (!event->sample.state.kernel_depth && follows_system_call(process, start))
            row->position |= POSITION_AFTER_SYSTEM_CALL;
    }
    if (row->familiarity > UNFAMILIAR &&
        (8 * (row->memory_cycles + row->sharing_cycles) > row->compute_cycles ||
         row->remedies[REMEDY_REORDERED].compute)) {
        struct saved_trace *saved = &probed->saved_traces[probed->traces_saved++ % SAVED_TRACES];
        saved_trace_take(saved, trace, engine->emulator, &request);
        saved->stack = place->stack;
        saved->thread = place->thread;
    }
    return summary;
}

/* Where the program's memory cannot be read, every loaded value would be unknown. */
static bool can_read(struct prober *prober, const struct event *event)
{
    uint8_t byte;
    if (process_read(event->pid, registers_pc(&event->sample.state.registers), &byte, 1))
        return true;
    if (errno == EPERM && !prober->was_refused) {
        AUTO(obstacle_free) struct obstacle obstacle = obstacle_to_memory(event->pid);
        AUTO_FREE char *reason =
            xformat("the program's memory could not be read, because %s", obstacle.cause);
        set_property(prober->host, PROPERTY_NO_PROBE, reason, 0);
        prober->was_refused = true;
    }
    return false;
}

static void probe(struct prober *prober, struct probed_process *process,
                  struct probed_function *probed, const struct event *event,
                  const struct event_place *place)
{
    if (!can_read(prober, event))
        return;
    if (!prober->engine)
        prober->engine = open_engine(prober->host);
    settle_pending(prober);
    prober->pending =
        (struct pending_probe){process, probed, event->time, event->sample.vectors != NULL,
                               trace_sample(prober, process, probed, event, place)};
    uint64_t patience = ++probed->patience;
    probed->next_sample = probed->samples + LESSER(patience * patience / 128, LONGEST_GAP);
}

static bool wants_probe(struct prober *prober, const struct decoded_instruction *decoded,
                        struct probed_function *probed, const struct event *event)
{
    const struct registers *registers = &event->sample.state.registers;
    if (!probed || !registers->known || emulator_refusal(registers->machine) ||
        probed->samples < 3 || (double)probed->samples < WORTH_PROBING * (double)prober->samples)
        return false;
    /* Hot code comes first, and the sooner the less it is understood. The rest gets what is left.
     */
    bool is_hot = (double)probed->samples >= URGENT * (double)prober->samples;
    uint32_t known = is_hot ? LESSER(probed->telling_probes, ENOUGH_PROBES) : ENOUGH_PROBES;
    if (event->time < prober->paid_until + RESERVE * known / ENOUGH_PROBES)
        return false;
    if (probed->samples >= probed->next_sample)
        return true;
    /* Code that no trace has run yet, such as a later loop, is worth a new look. */

    if (decoded && decoded->trace)
        return false;
    probed->patience -= probed->patience / 4;
    return true;
}

/* A sample has no vector registers, so one that branches on floating-point values needs a stop. */
static bool needs_stop(const struct prober *prober, const struct probed_function *probed)
{
    return probed && probed->blind_probes >= 2 &&
           8 * probed->blind_probes >= probed->probes - probed->stopped_probes &&
           (double)probed->samples >= WORTH_DESCRIBING * (double)prober->samples;
}

/* False when no stop is to be expected. */
static bool ask_for_stop(struct prober *prober, struct probed_process *process,
                         const struct event *event)
{
    if (event->time > process->asked_at + ASKING_REST) {
        if (!prober->host->ops->ask_for_vectors(prober->host, event->pid, event->tid))
            return false;
        process->asked_at = event->time;
        process->unanswered_since =
            process->unanswered_since ? process->unanswered_since : event->time;
    }
    return !process->unanswered_since || event->time < process->unanswered_since + ASKING_PATIENCE;
}

static struct probed_process *process_of(struct prober *prober, const struct event *event,
                                         thread_id thread)
{
    struct probed_process *process = map_pointer(&prober->processes, event->pid);
    if (!process) {
        if (prober->processes.count == MOST_PROCESSES)
            retire_all(prober);
        process = map_insert(&prober->processes, event->pid)->pointer =
            probed_process_new(prober->host, event->pid);
        process->first_thread = thread;
        enum machine machine = event->sample.state.registers.machine;
        if (machine && emulator_refusal(machine))
            set_property(prober->host, PROPERTY_NO_PROBE, emulator_refusal(machine), 0);
    }
    if (thread != process->first_thread && !process->sharing &&
        run_at(prober->store, prober->host->run)->cores > 1)
        process->sharing = xcalloc(1, sizeof *process->sharing);
    return process;
}

/* Counts the recorder's CPU time since `start` against the budget, and keeps memory in bounds. */
static void pay(struct prober *prober, const struct probed_function *probed,
                const struct event *event, uint64_t start)
{
    bool is_early = probed && probed->probes <= FIRST_PROBES && prober->spent_early < HEAD_START;
    size_t instructions = 0;
    map_for_each (entry, &prober->processes)
        instructions +=
            ((const struct probed_process *)entry->pointer)->instructions.by_address.count;
    if (instructions > MOST_INSTRUCTIONS ||
        (prober->engine && prober->engine->caches.granules.count > MOST_GRANULES))
        retire_all(prober);
    uint64_t saved_since =
        event->time - LESSER(host_time(prober->host, event->time), (uint64_t)(MOST_SAVED / BUDGET));
    uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    prober->spent_early += is_early ? cost : 0;
    prober->paid_until = GREATER(prober->paid_until, saved_since) +
                         (uint64_t)((double)cost / (is_early ? 5 * BUDGET : BUDGET));
}

static void take_stop(struct prober *prober, const struct event *event,
                      const struct event_place *place)
{
    struct probed_process *process = map_pointer(&prober->processes, event->pid);
    if (!process)
        return;
    process->unanswered_since = 0;
    uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct probed_function *probed = probed_process_function(process, place->stack);
    if (!needs_stop(prober, probed))
        return;
    probe(prober, process, probed, event, place);
    probed->stopped_probes++;
    pay(prober, probed, event, start);
}

/* How an interpreter uses the machine says nothing that its script's author could act on. */
static bool is_interpreting(const struct store *store, const struct event *event, stack_id stack)
{
    const struct location *leaf = location_at(store, stack_at(store, stack)->location);
    if (event->sample.state.script.size)
        table_for_each (code, interpreter_code, store)
            if (code->module == leaf->module &&
                range_holds((struct address_range){code->start, code->end}, leaf->address))
                return true;
    return false;
}

static void take_sample(struct prober *prober, const struct event *event,
                        const struct event_place *place)
{
    uint64_t window_ns = prober->host->window_ns;
    if (window_ns && event->time > prober->first_sampled_at + WINDOWS_REMEMBERED * window_ns +
                                       LEAST_REMEMBERED) {
        retire_all(prober);
        prober->samples = 0;
    }
    struct probed_process *process = process_of(prober, event, place->thread);
    if (!prober->samples++)
        prober->first_sampled_at = event->time;
    if (++process->samples < FIRST_SAMPLES)
        return;
    struct probed_function *probed = is_interpreting(prober->store, event, place->stack)
                                         ? NULL
                                         : probed_process_function(process, place->stack);
    struct decoded_instruction *decoded = map_pointer(&process->instructions.by_address,
                                                      registers_pc(&event->sample.state.registers));
    if (probed)
        probed->samples++;
    if (decoded)
        decoded->samples++;
    uint64_t time = host_time(prober->host, event->time);
    bool follows = prober->pending.process && prober->pending.summary.row.thread == place->thread;
    bool can_pay = event->time >= prober->paid_until;
    bool meters = can_pay && kernel_meter_is_due(&prober->meter, time);
    bool probes = can_pay && !follows && wants_probe(prober, decoded, probed, event);
    /* Shared lines show only when threads take turns at being probed. */
    if (probes && process->sharing && place->thread == prober->pending.summary.row.thread)
        probes = ++prober->passed_over % MOST_PASSED_OVER == 0;
    if (probes && needs_stop(prober, probed))
        probes = !ask_for_stop(prober, process, event);
    if (!follows && !meters && !probes)
        return;

    uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (meters)
        kernel_meter_read(&prober->meter, prober->store, place->thread, time,
                          host_time(prober->host, clock_now()));
    if (follows)
        follow_up(prober, process, probed, event);
    if (probes)
        probe(prober, process, probed, event, place);
    pay(prober, probed, event, start);
}

static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    struct prober *prober = state;
    if (event->type == EVENT_SAMPLE) {
        if (!event->sample.series)
            take_sample(prober, event, place);
        return;
    }
    if (event->type == EVENT_VECTOR_SAMPLE)
        take_stop(prober, event, place);
    if (event->type != EVENT_EXIT && event->type != EVENT_EXEC && event->type != EVENT_MAP)
        return;
    if (event->type == EVENT_EXIT)
        kernel_meter_forget(&prober->meter, place->thread);
    struct probed_process *process = map_pointer(&prober->processes, event->pid);
    if (!process)
        return;
    if (event->type == EVENT_EXIT && event->tid != event->pid) {
        map_remove(&process->thread_pointers, event->tid);
    } else if (event->type != EVENT_MAP ||
               probed_process_knows_code(
                   process, (struct address_range){event->map.start, event->map.end})) {
        retire(prober, process);
        map_remove(&prober->processes, event->pid);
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

/* A function is described again each time that its probes have doubled. */
static void make_whole(void *state)
{
    struct prober *prober = state;
    map_for_each (process, &prober->processes)
        map_for_each (entry, &((struct probed_process *)process->pointer)->functions) {
            struct probed_function *probed = entry->pointer;
            if (probed->probes < 2 * probed->probes_described ||
                !is_worth_describing(prober, probed))
                continue;
            probed->probes_described = probed->probes;
            probed_function_describe(probed, prober->host);
        }
}

static void finish(void *state)
{
    struct prober *prober = state;
    retire_all(prober);
    /* Only a program that dwell launched has ended by now, and cannot be disturbed. */
    if (prober->host->target != TARGET_LAUNCHED)
        return;
    if (prober->streaming_probes >= FEWEST_STREAMING)
        set_property(prober->host, PROPERTY_MEMORY_CEILING, "", (uint64_t)ceiling_measure_memory());
    if (prober->numeric_probes >= FEWEST_NUMERIC)
        set_property(prober->host, PROPERTY_FLOPS_CEILING, "", (uint64_t)ceiling_measure_flops());
}

static void keep_rows(void *state, struct live_rows *live)
{
    struct prober *prober = state;
    if (prober->pending.process)
        live_rows_add_targets(live, &probe_schema, &prober->pending.summary.row);
    map_for_each (entry, &prober->processes)
        probed_process_keep_rows(entry->pointer, live);
}

static void forget_rows(void *state, const struct live_rows *live)
{
    struct prober *prober = state;
    kernel_meter_forget_rows(&prober->meter, live);
    AUTO(vector_free) struct VECTOR(struct probed_process *) stale = {0};
    map_for_each (entry, &prober->processes)
        if (!probed_process_forget_rows(entry->pointer, live))
            vector_push(&stale, entry->pointer);
    vector_for_each (process, &stale) {
        if (prober->pending.process == *process)
            prober->pending.process = NULL;
        map_remove(&prober->processes, (*process)->pid);
        probed_process_free(*process);
    }
}

static void close_prober(void *state)
{
    struct prober *prober = state;
    struct probe_engine *engine = prober->engine;
    map_for_each (entry, &prober->processes)
        probed_process_free(entry->pointer);
    map_free(&prober->processes);
    kernel_meter_free(&prober->meter);
    if (engine) {
        emulator_free(engine->emulator);
        overlay_free(engine->memory);
        trace_free(&engine->trace);
        progress_free(&engine->progress);
        caches_free(&engine->caches);
    }
    free(engine);
    free(prober);
}

const struct collector collector_probe = {.open = open_prober,
                                          .event = take_event,
                                          .make_whole = make_whole,
                                          .finish = finish,
                                          .keep_rows = keep_rows,
                                          .forget_rows = forget_rows,
                                          .close = close_prober};
