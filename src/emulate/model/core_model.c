#include "emulate/model/core_model.h"

#include <math.h>

enum {
    WINDOW = 256,    /* instructions in flight */
    SCHEDULER = 100, /* those of them that may be waiting for their inputs */
    LONG_WAIT = 8,
    LOAD_CYCLES = 4,
    CALL_CYCLES = 2,
    WRONG_PATH = 64, /* steps after a misprediction that the core may have run before it */
    /* From a store to a load of the same bytes. Many cores rename a slot of the stack. */
    FORWARD_CYCLES = 6,
    STACK_FORWARD_CYCLES = 2,
    TORN_FORWARD_CYCLES = 14,
    PREFETCH_LEAD = 200, /* how far the bus can run ahead of the instructions */
    WARM_UP = 256,
    LOOP_EXCERPT = 640, /* steps, which stand for all those of a loop */
    OFTEN_IN_16 = 6,
};

#define CORE_WIDTH 4.5f /* instructions a cycle */

static const timings has_branches = {0, 1, 1, 1}, has_memory = {0, 0, 1, 1};

struct core {
    const struct trace *trace;
    const struct trace_costs *costs;
    timings issue, retired, bus, slow_unit, jumped;
    timings ready[SLOT_COUNT], in_flight[WINDOW], waiting[SCHEDULER];
    timings *stored, *arrived; /* by access, and by line */
    timings strayed;           /* when the core last took a wrong way */
    size_t issued, waited, rejoined;
};

static timings when_ready(const struct core *core, uint64_t slots)
{
    timings ready = core->issue;
    /* The stack pointer is kept by the front end. */
    for (slots &= ~SLOT_BIT(SLOT_STACK_POINTER); slots; slots &= slots - 1)
        ready = timings_later(ready, core->ready[__builtin_ctzll(slots)]);
    return ready;
}

/* When the access's line is in level 1. */
static timings fetch(struct core *core, const struct traced_access *access, timings asked)
{
    if (access->on_stack)
        return asked;
    if (access->pattern) {
        const struct miss_cost *miss = &core->costs->misses[access->line];
        core->bus = timings_later(core->bus, core->issue - PREFETCH_LEAD) + miss->transfer;
        bool was_asked = access->pattern != PATTERN_DEPENDENT && core->issued < core->rejoined;
        core->arrived[access->line] =
            timings_later(core->bus, (was_asked ? core->strayed : asked) + miss->latency) *
            has_memory;
    }
    return timings_later(asked, core->arrived[access->line]);
}

static float forwarding_cycles(const struct traced_access *access)
{
    return access->is_torn    ? TORN_FORWARD_CYCLES
           : access->on_stack ? STACK_FORWARD_CYCLES
                              : FORWARD_CYCLES;
}

/* Returns when its results are ready; `waits` is how long it holds up retirement besides. */
static timings execute(struct core *core, const struct traced_step *step,
                       const struct instruction_cost *cost, timings *waits)
{
    const struct operation *operation = step->decoded->operation;
    timings start = when_ready(core, operation->reads);
    timings addressed = step->access_count ? when_ready(core, operation->address_reads) : start;
    step_for_each_access (access, core->trace, step) {
        timings arrival = fetch(core, access, addressed);
        if (!access->at.loads || operation->kind == OPERATION_PREFETCH) {
            *waits = timings_later(*waits, timings_later(addressed, core->bus * has_memory));
            continue;
        }
        start = timings_later(start, arrival + LOAD_CYCLES * cost->delays);
        if (access->producer)
            start = timings_later(start, core->stored[access->producer - 1] +
                                             forwarding_cycles(access) * cost->delays);
    }
    if (start[TIMING_USUAL] > core->issue[TIMING_USUAL] + LONG_WAIT) {
        timings *oldest = &core->waiting[core->waited++ % SCHEDULER];
        core->issue = timings_later(core->issue, *oldest);
        *oldest = start;
    }
    if (cost->occupancy > 0) {
        core->slow_unit = timings_later(core->slow_unit, core->issue) + cost->occupancy;
        *waits = timings_later(*waits, core->slow_unit);
    }
    timings done = start + cost->latency;
    for (unsigned i = 0; i < step->access_count; i++)
        core->stored[step->first_access + i] = done;
    for (uint64_t slots = operation->writes; slots; slots &= slots - 1)
        core->ready[__builtin_ctzll(slots)] = done;
    return done;
}

/* Returns by how much it delays retirement. */
static timings run_step(struct core *core, size_t index)
{
    const struct traced_step *step = &core->trace->steps.items[index];
    const struct instruction_cost *cost = &core->costs->instructions[step->decoded->body_index];
    timings *oldest = &core->in_flight[core->issued++ % WINDOW], before = core->retired;
    core->issue = timings_later(core->issue + cost->issue, *oldest);
    timings done = execute(core, step, cost, &core->retired);
    if (index + 1 < core->trace->steps.count && step[1].decoded != step->decoded->next)
        core->issue = core->jumped = timings_later(core->issue, core->jumped + cost->jump);
    if (cost->mispredictions == MISPREDICTED_OFTEN
            ? hash_mix(0, index) % 16 < OFTEN_IN_16
            : step->is_mispredicted && cost->mispredictions == MISPREDICTED_AS_TRACED) {
        /* Half of the wrong ways join the right one, and ask for its lines meanwhile. */
        core->strayed = core->issue;
        core->rejoined = core->issued + (hash_mix(1, index) % 2 ? WRONG_PATH : 0);
        core->issue = timings_later(core->issue, (done + core->costs->refill) * has_branches);
        done = timings_later(done, core->issue);
    }
    *oldest = core->retired = timings_later(core->retired, done);
    return core->retired - before;
}

static uint32_t whole_cycles(float cycles)
{
    return (uint32_t)lroundf(fmaxf(cycles, 0));
}

struct core_cycles core_model_run(const struct trace *trace, const struct trace_costs *costs,
                                  float *waits)
{
    AUTO_FREE timings *times =
        xcalloc(trace->accesses.count + trace->lines.count + 1, sizeof *times);
    struct core core = {
        .trace = trace, .costs = costs, .stored = times, .arrived = times + trace->accesses.count};
    /* A sample finds the core in full flight. Where nothing comes before the timed steps, the last
     * ones stand in for that. */
    size_t count = trace->steps.count, first = costs->first_timed, warm = first ? first : count;
    for (size_t i = warm - LESSER(warm, WARM_UP); i < warm; i++)
        run_step(&core, i);
    timings owned = {0}, start = core.retired;
    float scale = first ? (float)count / (float)(count - first) : 1;
    for (size_t i = first; i < count; i++) {
        timings delay = scale * run_step(&core, i);
        if (!trace->steps.items[i].is_owned)
            continue;
        owned += delay;
        if (waits && i + 1 < count)
            waits[trace->steps.items[i + 1].decoded->body_index] += delay[TIMING_IDEAL];
    }
    return (struct core_cycles){{GREATER(whole_cycles(owned[TIMING_IDEAL]), count > 0),
                                 whole_cycles(owned[TIMING_BRANCHES] - owned[TIMING_IDEAL]),
                                 whole_cycles(owned[TIMING_USUAL] - owned[TIMING_BRANCHES]),
                                 whole_cycles(owned[TIMING_SLOW] - owned[TIMING_BRANCHES])},
                                scale * (core.retired[TIMING_USUAL] - start[TIMING_USUAL])};
}

static struct instruction_cost cost_of(const struct traced_step *step,
                                       const struct core_speed *speed)
{
    const struct operation *operation = step->decoded->operation;
    /* A branch is fused with the comparison before it. */
    struct instruction_cost cost = {
        operation->kind == OPERATION_BRANCH ? 0 : 1 / CORE_WIDTH,
        operation->latency,
        operation->occupancy,
        1,
        operation->kind == OPERATION_CALL || operation->kind == OPERATION_RETURN ? CALL_CYCLES : 1,
        MISPREDICTED_AS_TRACED};
    if (operation->is_indirect)
        cost.jump =
            step->decoded->branch.is_hard ? speed->indirect_call - CALL_CYCLES - 1 : CALL_CYCLES;
    if (operation->is_atomic) {
        cost.latency = cost.occupancy = speed->atomic;
        cost.delays = 0;
    }
    if (operation->is_gather)
        cost.occupancy = core_speed_of_gather(speed, step->access_count);
    if (operation->is_division && !operation->is_floating && operation->source_bytes == 8) {
        cost.occupancy = speed->wide_division;
        cost.latency = fmaxf(cost.latency, speed->wide_division);
    }
    return cost;
}

static bool is_all_owned(const struct trace *trace)
{
    vector_for_each (step, &trace->steps)
        if (!step->is_owned)
            return false;
    return true;
}

struct trace_costs trace_costs_new(const struct trace *trace, const struct body *body,
                                   const struct caches *caches)
{
    struct trace_costs costs = {xcalloc(body->instructions.count + 1, sizeof *costs.instructions),
                                xcalloc(trace->lines.count + 1, sizeof *costs.misses),
                                caches->speed.refill, 0};
    if (body->is_loop && trace->steps.count >= WARM_UP + LOOP_EXCERPT && is_all_owned(trace))
        costs.first_timed = trace->steps.count - LOOP_EXCERPT;
    for (size_t i = 0; i < body->instructions.count; i++)
        costs.instructions[i] =
            cost_of(&trace->steps.items[body->instructions.items[i].first_step], &caches->speed);
    vector_for_each (access, &trace->accesses)
        if (access->pattern)
            costs.misses[access->line] =
                caches_cost(caches, &caches->placements.items[access->line]);
    return costs;
}

struct trace_costs trace_costs_copy(const struct trace_costs *costs, const struct trace *trace,
                                    const struct body *body)
{
    return (struct trace_costs){
        xmemdup(costs->instructions, (body->instructions.count + 1) * sizeof *costs->instructions),
        xmemdup(costs->misses, (trace->lines.count + 1) * sizeof *costs->misses), costs->refill,
        costs->first_timed};
}

void trace_costs_free(struct trace_costs *costs)
{
    free(costs->instructions);
    free(costs->misses);
}
