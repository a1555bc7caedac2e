#include "collect/probe/trace_summary.h"

#include "emulate/model/remedies.h"

enum {
    /* An interrupt lands within so many instructions after the one that held the core up. */
    SKID = 4,
    UNDECIDED_CYCLES = 8,
    UNKNOWN_ADDRESS_CYCLES = 10,
    CONTENDED_ATOMIC_CYCLES = 60,
    CONTENDED_CYCLES = 6, /* several plain accesses share one transfer */
    LINE_TRANSFER_CYCLES = 60,
    CUT_CYCLES = 100,
    LONGEST_CALL = 512,
    MOST_UNROLLED = 64,
};

uint64_t step_caller(const struct trace *trace, uint32_t step, struct address_range function)
{
    for (uint32_t i = step; step - i < LONGEST_CALL; i--) {
        if (range_holds(function, trace->steps.items[i].decoded->address))
            return trace->steps.items[i].decoded->address;
        if (!i)
            break;
    }
    return 0;
}

static void count_access(struct probe *row, const struct trace *trace,
                         const struct traced_access *access,
                         const struct decoded_instruction *decoded)
{
    if (access->on_stack) {
        row->frame_accesses += !decoded->in_library &&
                               decoded->operation->address_reads == SLOT_BIT(SLOT_FRAME_POINTER);
        return;
    }
    const struct traced_line *line = &trace->lines.items[access->line];
    if (line->rival)
        row->sharing_cycles +=
            decoded->operation->is_atomic ? CONTENDED_ATOMIC_CYCLES : CONTENDED_CYCLES;
    if (!access->pattern)
        return;
    row->fetched_lines++;
    row->used_bytes += (uint32_t)__builtin_popcountll(line->used);
    row->copied_bytes += (uint32_t)__builtin_popcountll((line->read | line->written) & ~line->used);
}

static void count_step(struct probe *row, const struct trace *trace, const struct traced_step *step)
{
    const struct operation *operation = step->decoded->operation;
    row->instructions++;
    row->familiarity += LESSER(step->decoded->traces, UINT8_MAX);
    row->packed_instructions += operation->is_packed;
    row->flops += operation->flops;
    row->single_flops += operation->element_bytes == 4 ? operation->flops : 0;
    row->spin_cycles += operation->is_pause ? operation->latency : 0;
    row->division_cycles += operation->is_division ? operation->latency : 0;
    row->atomic_cycles += operation->is_atomic ? operation->latency : 0;
    row->unknown_cycles +=
        step->is_undecided * UNDECIDED_CYCLES + step->has_unknown_address * UNKNOWN_ADDRESS_CYCLES;
    /* Some cores, and some microcode, take several times as long over a scatter as others. */
    row->unknown_cycles += operation->is_scatter ? operation->occupancy : 0;
    step_for_each_access (access, trace, step)
        count_access(row, trace, access, step->decoded);
}

/* Each instruction of an unrolled loop takes several of the source's steps at once. Compilers
 * reorder those, so only two rounds are sure to hold them all. */
static uint64_t source_stride(const struct trace *trace, const struct traced_access *from,
                              int64_t step)
{
    const struct traced_access *first =
        from - LESSER((size_t)(from - trace->accesses.items), 4 * MOST_UNROLLED);
    for (int64_t copies = MOST_UNROLLED; step && copies > 1; copies /= 2) {
        uint64_t found = 0;
        for (const struct traced_access *at = first; step % copies == 0 && at <= from; at++) {
            int64_t behind = (int64_t)(from->at.address - at->at.address), part = step / copies;
            if (!at->on_stack && behind % part == 0 &&
                (uint64_t)(behind / part) < 2 * (uint64_t)copies)
                found |= UINT64_C(1) << behind / part % copies;
        }
        if (found == low_bits((unsigned)copies))
            return (uint64_t)llabs(step / copies);
    }
    return (uint64_t)llabs(step);
}

static void find_costliest_access(struct trace_summary *summary, const struct trace *trace,
                                  const struct body *body, struct address_range function)
{
    const struct traced_access *worst = NULL;
    float most = 0, by_pattern[PATTERN_COUNT] = {0};
    vector_for_each (access, &trace->accesses)
        if (trace->steps.items[access->step].is_owned && access->pattern)
            by_pattern[access->pattern] += access->latency + access->transfer;
    for (enum access_pattern pattern = 1; pattern < PATTERN_COUNT; pattern++)
        if (by_pattern[pattern] > by_pattern[summary->row.pattern])
            summary->row.pattern = pattern;
    vector_for_each (access, &trace->accesses) {
        float cost = body_at(body, &trace->steps.items[access->step])->miss_cycles;
        if (access->pattern && access->pattern == summary->row.pattern && cost >= most) {
            most = cost;
            worst = access;
        }
    }
    if (!worst)
        return;
    const struct access_history *history = trace->steps.items[worst->step].decoded->accesses;
    summary->access = step_caller(trace, worst->step, function);
    summary->row.changes_column = history_changes_column(history);
    int64_t step = history_step(history);
    if (worst->pattern <= PATTERN_STRIDED)
        summary->row.stride =
            (uint32_t)source_stride(trace, worst, step == (int32_t)step ? step : 0);
}

static void find_worst_branch(struct trace_summary *summary, const struct trace *trace,
                              const struct body *body, struct address_range function)
{
    struct probe *row = &summary->row;
    uint32_t most = 0;
    vector_for_each (branch, &body->instructions) {
        uint32_t blame = 4 * branch->misses + (branch->is_doubtful ? branch->runs : 0);
        uint64_t caller = blame > most ? step_caller(trace, branch->last_step, function) : 0;
        if (!caller)
            continue;
        most = blame;
        summary->branch = caller;
        row->branch_runs = branch->runs;
        row->branch_misses = branch->misses;
        row->is_indirect_branch = branch->decoded->operation->is_indirect;
    }
}

static void find_contended_access(struct trace_summary *summary, const struct trace *trace,
                                  struct address_range function)
{
    vector_for_each (access, &trace->accesses)
        if (!access->on_stack && trace->lines.items[access->line].rival &&
            trace->steps.items[access->step].is_owned && (access->at.stores || !summary->access))
            summary->access = step_caller(trace, access->step, function);
}

static bool chain_is_in_memory(const struct trace *trace, const struct body *body)
{
    uint32_t links = 0;
    vector_for_each (access, &trace->accesses)
        links += access->producer && !access->on_stack &&
                 body_at(body, &trace->steps.items[access->step])->is_in_chain;
    return 2 * links > body->most_runs;
}

static void find_slow_instructions(struct trace_summary *summary, const struct body *body,
                                   struct address_range function)
{
    uint32_t divisions = 0, link_cycles = 0;
    vector_for_each (instruction, &body->instructions) {
        const struct decoded_instruction *decoded = instruction->decoded;
        if (!range_holds(function, decoded->address))
            continue;
        if (decoded->operation->is_division && instruction->runs > divisions) {
            divisions = instruction->runs;
            summary->division = decoded->address;
        }
        uint32_t cycles =
            instruction->runs * (decoded->operation->latency + decoded->operation->touches_memory);
        if (instruction->is_in_chain && cycles > link_cycles) {
            link_cycles = cycles;
            summary->chain = decoded->address;
        }
    }
}

/* Counts the samples that lie where a miss or a misprediction would put them. */
static void count_samples(struct probe *row, const struct trace *trace, const struct body *body,
                          const float *waits)
{
    AUTO_FREE uint8_t *positions = xcalloc(body->instructions.count + 1, 1);
    unsigned since_miss = SKID + 1, since_branch = SKID + 1;
    vector_for_each (step, &trace->steps) {
        const struct body_instruction *instruction = body_at(body, step);
        since_miss = instruction->miss_cycles > 0 ? 0 : since_miss + 1;
        positions[step->decoded->body_index] |=
            (since_miss <= SKID ? POSITION_AFTER_MISS : 0) |
            (++since_branch <= SKID ? POSITION_AFTER_DATA_BRANCH : 0);
        if (instruction->misses || instruction->is_doubtful)
            since_branch = 0;
    }
    float after_miss = 0, after_branch = 0;
    for (size_t i = 0; i < body->instructions.count; i++) {
        const struct body_instruction *instruction = &body->instructions.items[i];
        uint32_t samples = instruction->is_owned ? instruction->decoded->samples : 0;
        row->samples += samples;
        if (positions[i] & POSITION_AFTER_MISS) {
            row->samples_after_miss += samples;
            after_miss += waits[i];
        }
        if (positions[i] & POSITION_AFTER_DATA_BRANCH) {
            row->samples_after_branch += samples;
            after_branch += waits[i];
        }
    }
    row->cycles_after_miss = (uint32_t)after_miss;
    row->cycles_after_branch = (uint32_t)after_branch;
}

/* Memory is read well after the sample. By then a sort has put it in order. */
static void time_in_disorder(struct probe *row, const struct trace *trace, const struct body *body,
                             const struct trace_costs *costs)
{
    AUTO(trace_costs_free) struct trace_costs harder = trace_costs_copy(costs, trace, body);
    bool has_doubt = false;
    for (size_t i = 0; i < body->instructions.count; i++) {
        const struct body_instruction *branch = &body->instructions.items[i];
        if (branch->is_doubtful && 4 * branch->misses < branch->runs) {
            harder.instructions[i].mispredictions = MISPREDICTED_OFTEN;
            has_doubt = true;
        }
    }
    uint32_t cycles = has_doubt ? core_model_run(trace, &harder, NULL).owned.branches : 0;
    row->doubtful_cycles = cycles - LESSER(cycles, row->branch_cycles);
}

struct trace_summary trace_summarise(const struct trace *trace, struct address_range function,
                                     const struct caches *caches, bool rewrites_data)
{
    AUTO(body_free) struct body body = {0};
    body_find(&body, trace, rewrites_data);
    AUTO(trace_costs_free) struct trace_costs costs = trace_costs_new(trace, &body, caches);
    AUTO_FREE float *waits = xcalloc(body.instructions.count + 1, sizeof *waits);
    struct core_cycles cycles = core_model_run(trace, &costs, waits);
    struct trace_summary summary = {
        .row = {.compute_cycles = cycles.owned.compute,
                .branch_cycles = cycles.owned.branches,
                .memory_cycles = cycles.owned.memory,
                .slow_memory_cycles = cycles.owned.slow_memory,
                .rewrites_data = rewrites_data},
        .whole_steps = (uint32_t)trace->steps.count,
    };
    struct probe *row = &summary.row;
    vector_for_each (step, &trace->steps)
        if (step->is_owned)
            count_step(row, trace, step);
    vector_for_each (line, &trace->lines)
        if (line->rival && row->sharing_cycles)
            row->sharing_cycles += LINE_TRANSFER_CYCLES;
    row->familiarity /= GREATER(row->instructions, 1);
    row->unknown_cycles += trace->is_cut ? CUT_CYCLES : 0;
    summary.whole_cycles = cycles.whole + (float)row->sharing_cycles;
    find_costliest_access(&summary, trace, &body, function);
    if (row->sharing_cycles > row->memory_cycles)
        find_contended_access(&summary, trace, function);
    find_worst_branch(&summary, trace, &body, function);
    row->chain_is_in_memory = chain_is_in_memory(trace, &body);
    find_slow_instructions(&summary, &body, function);
    count_samples(row, trace, &body, waits);
    if (rewrites_data)
        time_in_disorder(row, trace, &body, &costs);
    if (row->familiarity > UNFAMILIAR)
        remedies_time(row, trace, &body, caches, &costs);
    return summary;
}
