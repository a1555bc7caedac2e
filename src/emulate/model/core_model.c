#include "emulate/model/core_model.h"

enum {
    WINDOW = 256, /* instructions in flight */
    MISSES_IN_FLIGHT = 12,
    LOAD_CYCLES = 4,
    REFILL_CYCLES = 14,  /* after a misprediction */
    PREFETCH_LEAD = 200, /* how far the bus can run ahead of the instructions */
};

/* A time in each of the four runs. */
typedef float times __attribute__((vector_size(16)));
typedef int32_t choices __attribute__((vector_size(16)));

enum {
    IDEAL,
    WITH_BRANCHES,
    WITH_MEMORY,
    WITH_BOTH
};

static const times has_branches = {0, 1, 0, 1}, has_memory = {0, 0, 1, 1};

struct core {
    const struct core_speed *speed;
    times issue, retired, bus, slow_unit;
    times ready[SLOT_COUNT], in_flight[WINDOW], misses[MISSES_IN_FLIGHT];
    times *stored; /* by access */
    size_t miss_count;
};

static times later(times a, times b)
{
    choices first = a > b;
    return (times)((first & (choices)a) | (~first & (choices)b));
}

static times when_ready(const struct core *core, uint64_t slots)
{
    times ready = core->issue;
    /* The stack pointer is kept by the front end. */
    for (slots &= ~SLOT_BIT(SLOT_STACK_POINTER); slots; slots &= slots - 1)
        ready = later(ready, core->ready[__builtin_ctzll(slots)]);
    return ready;
}

/* When a line that level 1 lacks is there. */
static times fetch(struct core *core, const struct traced_access *access, times asked)
{
    core->bus = later(core->bus, asked - PREFETCH_LEAD) + access->transfer;
    times arrival = core->bus;
    if (access->latency > 0) {
        times *slot = &core->misses[core->miss_count++ % MISSES_IN_FLIGHT];
        arrival = *slot = later(arrival, later(asked, *slot) + access->latency);
    }
    return arrival * has_memory;
}

/* Returns when its results are ready; `waits` is how long it holds up retirement besides. */
static times execute(struct core *core, const struct trace *trace, const struct traced_step *step,
                     times *waits)
{
    const struct operation *operation = step->decoded->operation;
    times start = when_ready(core, operation->reads);
    times addressed = step->access_count ? when_ready(core, operation->address_reads) : start;
    step_for_each_access (access, trace, step) {
        times arrival =
            access->pattern ? later(addressed, fetch(core, access, addressed)) : addressed;
        if (!access->at.loads || operation->kind == OPERATION_PREFETCH)
            *waits = later(*waits, arrival - access->latency);
        else if (access->producer)
            start = later(start, later(arrival, core->stored[access->producer - 1]) +
                                     (access->on_stack ? 2.0f : LOAD_CYCLES));
        else
            start = later(start, arrival + LOAD_CYCLES);
    }
    float occupancy = operation->is_gather ? core_speed_of_gather(core->speed, step->access_count)
                                           : (float)operation->occupancy;
    if (occupancy > 0) {
        core->slow_unit = later(core->slow_unit, core->issue) + occupancy;
        *waits = later(*waits, core->slow_unit);
    }
    times done = start + (float)operation->latency;
    for (unsigned i = 0; i < step->access_count; i++)
        core->stored[step->first_access + i] = done;
    for (uint64_t slots = operation->writes; slots; slots &= slots - 1)
        core->ready[__builtin_ctzll(slots)] = done;
    return done;
}

struct core_cycles core_model_run(const struct trace *trace, const struct core_speed *speed)
{
    AUTO_FREE times *stored = xrealloc(NULL, trace->accesses.count + 1, sizeof *stored);
    struct core core = {.speed = speed, .stored = stored};
    times owned = {0};
    for (size_t i = 0; i < trace->steps.count; i++) {
        const struct traced_step *step = &trace->steps.items[i];
        times *oldest = &core.in_flight[i % WINDOW], waits = core.retired;
        core.issue = later(core.issue + 1.0f / CORE_WIDTH, *oldest);
        times done = execute(&core, trace, step, &waits);
        if (step->is_mispredicted) {
            core.issue = later(core.issue, (done + REFILL_CYCLES) * has_branches);
            waits = later(waits, core.issue);
        }
        *oldest = later(waits, done);
        if (step->is_owned)
            owned += *oldest - core.retired;
        core.retired = *oldest;
    }
    /* What the two cost only together is split evenly. */
    float memory =
        (owned[WITH_MEMORY] - owned[IDEAL] + owned[WITH_BOTH] - owned[WITH_BRANCHES]) / 2;
    float branches = owned[WITH_BOTH] - owned[IDEAL] - memory;
    return (struct core_cycles){owned[IDEAL], GREATER(memory, 0), GREATER(branches, 0),
                                core.retired[WITH_BOTH]};
}
