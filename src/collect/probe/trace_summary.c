#include "collect/probe/trace_summary.h"

#include <math.h>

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
                         const struct traced_access *access, struct decoded_instruction *decoded)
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
    decoded->cost += access->latency + access->transfer;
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
    row->spin_cycles += operation->is_pause ? operation->latency : 0;
    row->division_cycles += operation->is_division ? operation->latency : 0;
    row->atomic_cycles += operation->is_atomic ? operation->latency : 0;
    row->unknown_cycles +=
        step->is_undecided * UNDECIDED_CYCLES + step->has_unknown_address * UNKNOWN_ADDRESS_CYCLES;
    /* Some cores, and some microcode, take several times as long over a scatter as others. */
    row->unknown_cycles += operation->is_scatter ? operation->occupancy : 0;
    step->decoded->runs++;
    step->decoded->misses += step->is_mispredicted;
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
                                  struct address_range function)
{
    const struct traced_access *worst = NULL;
    float most = 0, by_pattern[PATTERN_COUNT] = {0};
    vector_for_each (access, &trace->accesses)
        if (trace->steps.items[access->step].is_owned)
            by_pattern[access->pattern] += access->latency + access->transfer;
    for (enum access_pattern pattern = 1; pattern < PATTERN_COUNT; pattern++)
        if (by_pattern[pattern] > by_pattern[summary->row.pattern])
            summary->row.pattern = pattern;
    vector_for_each (access, &trace->accesses) {
        const struct decoded_instruction *decoded = trace->steps.items[access->step].decoded;
        if (access->pattern && access->pattern == summary->row.pattern && decoded->cost >= most) {
            most = decoded->cost;
            worst = access;
        }
    }
    if (!worst)
        return;
    const struct access_history *history = trace->steps.items[worst->step].decoded->accesses;
    summary->access = step_caller(trace, worst->step, function);
    if (worst->pattern <= PATTERN_STRIDED)
        summary->row.stride = (uint32_t)source_stride(
            trace, worst, history->step == (int32_t)history->step ? history->step : 0);
}

static void find_worst_branch(struct trace_summary *summary, const struct trace *trace,
                              struct address_range function)
{
    struct probe *row = &summary->row;
    for (uint32_t i = 0; i < trace->steps.count; i++) {
        const struct decoded_instruction *decoded = trace->steps.items[i].decoded;
        if (decoded->misses <= row->branch_misses)
            continue;
        uint64_t caller = step_caller(trace, i, function);
        if (!caller)
            continue;
        summary->branch = caller;
        row->branch_runs = decoded->runs;
        row->branch_misses = decoded->misses;
        row->is_indirect_branch = decoded->operation->is_indirect;
    }
}

static uint32_t samples_from(const struct decoded_instruction *decoded)
{
    return !decoded ? 0 : decoded->samples + (decoded->next ? decoded->next->samples : 0);
}

/* Samples gather on both sides of a branch that goes either way. */
static bool is_two_sided(const struct decoded_instruction *branch)
{
    uint32_t one = samples_from(branch->next), other = samples_from(branch->target);
    return 4 * LESSER(one, other) > GREATER(one, other);
}

/* By the later runs of the sampled instruction. */
static void find_position(struct trace_summary *summary, const struct trace *trace,
                          struct address_range function)
{
    const struct traced_step *steps = trace->steps.items;
    for (uint32_t i = SKID; i < trace->steps.count; i++) {
        if (steps[i].decoded != steps[0].decoded)
            continue;
        summary->row.position |= POSITION_SEEN;
        for (uint32_t back = 0; back <= SKID; back++)
            if (steps[i - back].decoded->cost > 0)
                summary->row.position |= POSITION_AFTER_MISS;
        for (uint32_t back = 1; back <= 2; back++) {
            if (!steps[i - back].tests_data || !is_two_sided(steps[i - back].decoded))
                continue;
            summary->row.position |= POSITION_AFTER_DATA_BRANCH;
            if (!summary->branch)
                summary->branch = step_caller(trace, i - back, function);
        }
    }
}

struct trace_summary trace_summarise(struct trace *trace, struct address_range function,
                                     const struct core_speed *speed)
{
    struct core_cycles cycles = core_model_run(trace, speed);
    struct trace_summary summary = {
        .row = {.compute_cycles = (uint32_t)lroundf(cycles.compute),
                .memory_cycles = (uint32_t)lroundf(cycles.memory),
                .branch_cycles = (uint32_t)lroundf(cycles.branches)},
        .whole_steps = (uint32_t)trace->steps.count,
    };
    vector_for_each (step, &trace->steps) {
        step->decoded->runs = step->decoded->misses = 0;
        step->decoded->cost = 0;
    }
    vector_for_each (step, &trace->steps)
        if (step->is_owned)
            count_step(&summary.row, trace, step);
    vector_for_each (line, &trace->lines)
        if (line->rival && summary.row.sharing_cycles)
            summary.row.sharing_cycles += LINE_TRANSFER_CYCLES;
    summary.row.familiarity /= GREATER(summary.row.instructions, 1);
    summary.row.unknown_cycles += trace->is_cut ? CUT_CYCLES : 0;
    summary.whole_cycles = cycles.whole + (float)summary.row.sharing_cycles;
    find_costliest_access(&summary, trace, function);
    find_worst_branch(&summary, trace, function);
    find_position(&summary, trace, function);
    return summary;
}
