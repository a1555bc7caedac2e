#include "collect/probe/digest.h"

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
        if (range_holds(function, trace->steps.items[i].spot->address))
            return trace->steps.items[i].spot->address;
        if (!i)
            break;
    }
    return 0;
}

static void count_access(struct probe *row, const struct trace *trace,
                         const struct traced_access *access, struct spot *spot)
{
    if (access->on_stack) {
        row->frame_accesses +=
            !spot->in_library && spot->operation->address_reads == SLOT_BIT(SLOT_FRAME_POINTER);
        return;
    }
    const struct traced_line *line = &trace->lines.items[access->line];
    if (line->rival)
        row->sharing_cycles +=
            spot->operation->is_atomic ? CONTENDED_ATOMIC_CYCLES : CONTENDED_CYCLES;
    if (!access->pattern)
        return;
    spot->cost += access->latency + access->transfer;
    row->fetched_lines++;
    row->used_bytes += (uint32_t)__builtin_popcountll(line->used);
    row->copied_bytes += (uint32_t)__builtin_popcountll((line->read | line->written) & ~line->used);
}

static void count_step(struct probe *row, const struct trace *trace, const struct traced_step *step)
{
    const struct operation *operation = step->spot->operation;
    row->instructions++;
    row->familiarity += LESSER(step->spot->traces, UINT8_MAX);
    row->packed_instructions += operation->is_packed;
    row->spin_cycles += operation->is_pause ? operation->latency : 0;
    row->division_cycles += operation->is_division ? operation->latency : 0;
    row->atomic_cycles += operation->is_atomic ? operation->latency : 0;
    row->unknown_cycles +=
        step->is_undecided * UNDECIDED_CYCLES + step->has_unknown_address * UNKNOWN_ADDRESS_CYCLES;
    /* Some cores, and some microcode, take several times as long over a scatter as others. */
    row->unknown_cycles += operation->is_scatter ? operation->occupancy : 0;
    step->spot->runs++;
    step->spot->misses += step->is_mispredicted;
    step_for_each_access (access, trace, step)
        count_access(row, trace, access, step->spot);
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

static void find_costliest_access(struct digest *digest, const struct trace *trace,
                                  struct address_range function)
{
    const struct traced_access *worst = NULL;
    float most = 0, by_pattern[PATTERN_COUNT] = {0};
    vector_for_each (access, &trace->accesses)
        if (trace->steps.items[access->step].is_owned)
            by_pattern[access->pattern] += access->latency + access->transfer;
    for (enum access_pattern pattern = 1; pattern < PATTERN_COUNT; pattern++)
        if (by_pattern[pattern] > by_pattern[digest->row.pattern])
            digest->row.pattern = pattern;
    vector_for_each (access, &trace->accesses) {
        const struct spot *spot = trace->steps.items[access->step].spot;
        if (access->pattern && access->pattern == digest->row.pattern && spot->cost >= most) {
            most = spot->cost;
            worst = access;
        }
    }
    if (!worst)
        return;
    const struct access_history *history = trace->steps.items[worst->step].spot->accesses;
    digest->access = step_caller(trace, worst->step, function);
    if (worst->pattern <= PATTERN_STRIDED)
        digest->row.stride = (uint32_t)source_stride(
            trace, worst, history->step == (int32_t)history->step ? history->step : 0);
}

static void find_worst_branch(struct digest *digest, const struct trace *trace,
                              struct address_range function)
{
    struct probe *row = &digest->row;
    for (uint32_t i = 0; i < trace->steps.count; i++) {
        const struct spot *spot = trace->steps.items[i].spot;
        if (spot->misses <= row->branch_misses)
            continue;
        uint64_t caller = step_caller(trace, i, function);
        if (!caller)
            continue;
        digest->branch = caller;
        row->branch_runs = spot->runs;
        row->branch_misses = spot->misses;
        row->is_indirect_branch = spot->operation->is_indirect;
    }
}

static uint32_t samples_from(const struct spot *spot)
{
    return !spot ? 0 : spot->samples + (spot->next ? spot->next->samples : 0);
}

/* Samples gather on both sides of a branch that goes either way. */
static bool is_two_sided(const struct spot *branch)
{
    uint32_t one = samples_from(branch->next), other = samples_from(branch->target);
    return 4 * LESSER(one, other) > GREATER(one, other);
}

/* By the later runs of the sampled instruction. */
static void find_position(struct digest *digest, const struct trace *trace,
                          struct address_range function)
{
    const struct traced_step *steps = trace->steps.items;
    for (uint32_t i = SKID; i < trace->steps.count; i++) {
        if (steps[i].spot != steps[0].spot)
            continue;
        digest->row.position |= POSITION_SEEN;
        for (uint32_t back = 0; back <= SKID; back++)
            if (steps[i - back].spot->cost > 0)
                digest->row.position |= POSITION_AFTER_MISS;
        for (uint32_t back = 1; back <= 2; back++) {
            if (!steps[i - back].tests_data || !is_two_sided(steps[i - back].spot))
                continue;
            digest->row.position |= POSITION_AFTER_DATA_BRANCH;
            if (!digest->branch)
                digest->branch = step_caller(trace, i - back, function);
        }
    }
}

struct digest trace_digest(struct trace *trace, struct address_range function,
                           const struct core_speed *speed)
{
    struct core_cycles cycles = core_model_run(trace, speed);
    struct digest digest = {
        .row = {.compute_cycles = (uint32_t)lroundf(cycles.compute),
                .memory_cycles = (uint32_t)lroundf(cycles.memory),
                .branch_cycles = (uint32_t)lroundf(cycles.branches)},
        .whole_steps = (uint32_t)trace->steps.count,
    };
    vector_for_each (step, &trace->steps) {
        step->spot->runs = step->spot->misses = 0;
        step->spot->cost = 0;
    }
    vector_for_each (step, &trace->steps)
        if (step->is_owned)
            count_step(&digest.row, trace, step);
    vector_for_each (line, &trace->lines)
        if (line->rival && digest.row.sharing_cycles)
            digest.row.sharing_cycles += LINE_TRANSFER_CYCLES;
    digest.row.familiarity /= GREATER(digest.row.instructions, 1);
    digest.row.unknown_cycles += trace->is_cut ? CUT_CYCLES : 0;
    digest.whole_cycles = cycles.whole + (float)digest.row.sharing_cycles;
    find_costliest_access(&digest, trace, function);
    find_worst_branch(&digest, trace, function);
    find_position(&digest, trace, function);
    return digest;
}
