#include "emulate/model/flow.h"

/* Accesses in a row, counted from 1, that a slot still holds unchanged. */
struct slot_origin {
    uint32_t first, count;
};

/* What a value that was stored had been worked out from. */
struct stored_value {
    uint32_t source; /* a load from beyond the stack, counted from 1 */
    bool missed;
};

struct value_flow {
    struct trace *trace;
    struct slot_origin origins[SLOT_COUNT];
    struct slot_origin *spilled;   /* by the access that stored it on the stack */
    struct stored_value *stored;   /* by access */
    bool *has_missed;              /* by line: all loads from it wait for the first */
    uint64_t from_data, from_miss; /* the slots that were worked out from such loads */
    uint32_t sources[SLOT_COUNT];  /* for those from data, one such load, counted from 1 */
    bool rewrites;
};

static void mark(struct value_flow *flow, struct slot_origin origin, enum field_use use)
{
    for (uint32_t i = 0; i < origin.count; i++) {
        struct traced_access *access = &flow->trace->accesses.items[origin.first - 1 + i];
        access->use = GREATER(access->use, use);
    }
}

static void mark_slots(struct value_flow *flow, uint64_t slots, enum field_use use)
{
    for (; slots; slots &= slots - 1)
        mark(flow, flow->origins[__builtin_ctzll(slots)], use);
}

/* Returns what the step's results hold unchanged. */
static struct slot_origin follow_move(struct value_flow *flow, const struct traced_step *step)
{
    uint64_t sources = step->decoded->operation->reads & ~SLOT_BIT(SLOT_STACK_POINTER);
    struct slot_origin moved =
        sources ? flow->origins[__builtin_ctzll(sources)] : (struct slot_origin){0};
    step_for_each_access (access, flow->trace, step) {
        uint32_t index = (uint32_t)(access - flow->trace->accesses.items);
        if (access->at.stores && access->on_stack) {
            flow->spilled[index] = moved;
            mark(flow, moved, access->at.size > 8 ? FIELD_LOADED : FIELD_COPIED);
        } else if (access->at.stores) {
            mark(flow, moved, FIELD_COPIED);
            /* A value from before the trace began may have been loaded or computed. */
            access->use = moved.count || access->step < 32 ? FIELD_COPIED : FIELD_USED;
        } else if (access->on_stack) {
            moved =
                access->producer ? flow->spilled[access->producer - 1] : (struct slot_origin){0};
        } else {
            moved = (struct slot_origin){step->first_access + 1, index - step->first_access + 1};
        }
    }
    return moved;
}

static void follow_values(struct value_flow *flow, const struct traced_step *step)
{
    const struct operation *operation = step->decoded->operation;
    struct slot_origin moved = {0};
    if (!operation->is_repeated)
        mark_slots(flow, operation->address_reads, FIELD_USED);
    if (operation->kind == OPERATION_MOVE) {
        moved = follow_move(flow, step);
    } else if (operation->kind != OPERATION_PREFETCH) {
        enum field_use use = operation->kind == OPERATION_SHUFFLE ? FIELD_LOADED : FIELD_USED;
        mark_slots(flow, operation->reads, use);
        step_for_each_access (access, flow->trace, step) {
            access->use = access->at.size <= 8 ? FIELD_USED : use;
            if (access->on_stack && access->producer)
                mark(flow, flow->spilled[access->producer - 1], use);
        }
    }
    for (uint64_t slots = operation->writes & ~SLOT_BIT(SLOT_STACK_POINTER); slots;
         slots &= slots - 1)
        flow->origins[__builtin_ctzll(slots)] = moved;
}

static void follow_dependences(struct value_flow *flow, struct traced_step *step)
{
    struct trace *trace = flow->trace;
    const struct operation *operation = step->decoded->operation;
    uint64_t data = operation->reads & flow->from_data;
    uint32_t source = data ? flow->sources[__builtin_ctzll(data)] : 0;
    step->has_data_address = operation->address_reads & flow->from_data;
    bool missed = (operation->reads | operation->address_reads) & flow->from_miss;
    step_for_each_access (access, trace, step) {
        if (access->producer) {
            struct stored_value value = flow->stored[access->producer - 1];
            source = value.source ? value.source : source;
            missed |= value.missed;
        }
        if (access->on_stack)
            continue;
        flow->has_missed[access->line] |= access->latency > 0;
        if (!access->at.loads)
            continue;
        source = (uint32_t)(access - trace->accesses.items) + 1;
        missed |= flow->has_missed[access->line];
        if (access->pattern == PATTERN_SCATTERED && operation->address_reads & flow->from_miss)
            access->pattern = PATTERN_DEPENDENT;
    }
    for (unsigned i = 0; i < step->access_count; i++)
        flow->stored[step->first_access + i] = (struct stored_value){source, missed};
    if (source && (operation->kind == OPERATION_BRANCH || operation->is_indirect)) {
        const struct traced_access *tested = &trace->accesses.items[source - 1];
        step->tests_data = true;
        step->tested = source;
        flow->rewrites |= step->is_owned && trace->lines.items[tested->line].is_fetched &&
                          trace->lines.items[tested->line].written & access_line_mask(tested->at);
    }
    uint64_t results = operation->writes & ~SLOT_BIT(SLOT_STACK_POINTER);
    flow->from_miss = missed ? flow->from_miss | results : flow->from_miss & ~results;
    flow->from_data = source ? flow->from_data | results : flow->from_data & ~results;
    for (; source && results; results &= results - 1)
        flow->sources[__builtin_ctzll(results)] = source;
}

bool flow_follow(struct trace *trace)
{
    AUTO_FREE struct slot_origin *spilled = xcalloc(trace->accesses.count + 1, sizeof *spilled);
    AUTO_FREE struct stored_value *stored = xcalloc(trace->accesses.count + 1, sizeof *stored);
    AUTO_FREE bool *has_missed = xcalloc(trace->lines.count + 1, sizeof *has_missed);
    struct value_flow flow = {
        .trace = trace, .spilled = spilled, .stored = stored, .has_missed = has_missed};
    vector_for_each (step, &trace->steps) {
        follow_values(&flow, step);
        follow_dependences(&flow, step);
    }
    vector_for_each (access, &trace->accesses)
        if (!access->on_stack && access->use >= FIELD_LOADED)
            trace->lines.items[access->line].used |= access_line_mask(access->at);
    return flow.rewrites;
}
