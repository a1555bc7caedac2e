#include "emulate/model/remedies.h"

#include <limits.h>
#include <math.h>

enum {
    VECTOR_BYTES = 20, /* between those of SSE and of AVX2, as the edit may use either */
    MOST_LANES = 10,   /* more are lost to widening and packing */
    LONGEST_VECTOR_STEP = 64,
    LINKS_OF_A_REDUCTION = 2, /* for each value, as a comparison and a move */
    CHAINS = 4,
    LARGEST_SWITCH = 300, /* instructions */
    MULTIPLY_CYCLES = 4,
    /* In place of a branch: to do both sides; or to wait for a move that picks the next address,
     * which in a search overlaps with other searches. */
    SELECT_CYCLES = 1,
    MERGE_CYCLES = 8,
    SEARCH_CYCLES = 5,
    SHORTEST_ROW = 256, /* bytes; shorter steps are through records */
    SMALLEST_RECORD = 24,
    FEWEST_RECORDS = 8,
    DEEPEST_PREFETCH = 2, /* loads in a row that miss */
    WORTH_TIMING = 10,    /* a cost below one in so many cycles is not */
};

/* Of the cost of going against the order of an array, when that is done in blocks. */
#define LEFT_IN_BLOCKS 0.3f
/* Of the cost of a loop's instructions, once its data lies in a row. */
#define TIGHTENED 0.7f
#define TIGHTENED_IN_ORDER 0.4f

/* An edit of the costs of one trace. */
struct edit {
    struct probe *row;
    const struct trace *trace;
    const struct body *body;
    const struct caches *caches;
    struct trace_costs costs;
};

static struct instruction_cost *cost_of(struct edit *edit,
                                        const struct body_instruction *instruction)
{
    return &edit->costs.instructions[instruction - edit->body->instructions.items];
}

static const struct body_instruction *maker_of(const struct edit *edit,
                                               const struct traced_access *access)
{
    return body_at(edit->body, &edit->trace->steps.items[access->step]);
}

static bool is_own_code(const struct body_instruction *instruction)
{
    return instruction->is_owned && !instruction->decoded->in_library;
}

static bool prevents_vectors(const struct body_instruction *instruction)
{
    const struct operation *operation = instruction->decoded->operation;
    if (!is_own_code(instruction) || operation->kind == OPERATION_CALL || operation->is_indirect ||
        operation->kind == OPERATION_RETURN || operation->is_atomic || operation->is_repeated ||
        operation->is_pause || (operation->is_division && !operation->is_floating))
        return true;
    /* Before AVX-512 no vector instruction multiplies 64-bit integers. */
    if (operation->reduction == REDUCTION_PRODUCT && !operation->vector_bytes &&
        operation->source_bytes == sizeof(uint64_t) && !instruction_is_steady(instruction))
        return true;
    /* Of the chains of integers only sums and their like can be split among lanes. A histogram is
     * no such sum, even while its data keeps to one bin. */
    bool is_hashing = operation->latency > 1 && !operation->vector_bytes;
    if (instruction->is_doubtful ||
        (instruction->is_in_chain &&
         (is_hashing ||
          (instruction->stores && (instruction->moving_runs || instruction->has_data_address)))))
        return true;
    if (instruction_moves_address(instruction))
        return !instruction_is_steady(instruction) ||
               (instruction->stores && instruction->needs_chain);
    return operation->kind == OPERATION_BRANCH && instruction->needs_chain;
}

/* How many turns of the loop one vector would hold; 0 where it has vectors, or can have none. */
static float count_lanes(const struct body *body)
{
    uint32_t hot = 0, packed = 0, links = 0, floating = 0, streams = 0, widest = 0;
    vector_for_each (instruction, &body->instructions) {
        const struct operation *operation = instruction->decoded->operation;
        if (!body_is_hot(body, instruction))
            continue;
        if (prevents_vectors(instruction))
            return 0;
        hot++;
        packed += operation->is_packed && operation->kind != OPERATION_MOVE && operation->reads;
        links = GREATER(
            links, instruction->is_in_chain && !operation->vector_bytes ? instruction->links : 0u);
        floating += operation->flops;
        widest = GREATER(widest, operation->flops ? operation->element_bytes : 0u);
        if (!instruction_moves_address(instruction))
            continue;
        if (llabs(instruction->step) > LONGEST_VECTOR_STEP &&
            instruction->steady_runs + 2 >= instruction->runs)
            return 0;
        streams++;
        packed += 4 * (instruction->size >= 16);
        widest = GREATER(widest, instruction->size);
    }
    if (4 * packed > hot || !(streams + floating) ||
        links > LINKS_OF_A_REDUCTION * GREATER(streams, 1u))
        return 0;
    return fminf((float)VECTOR_BYTES / (float)widest, MOST_LANES);
}

static bool fill_vectors(struct edit *edit)
{
    float lanes = edit->body->is_loop ? count_lanes(edit->body) : 0;
    if (lanes < 2)
        return false;
    vector_for_each (instruction, &edit->body->instructions) {
        struct instruction_cost *cost = cost_of(edit, instruction);
        if (!body_is_hot(edit->body, instruction))
            continue;
        cost->issue /= lanes;
        cost->latency /= lanes;
        cost->occupancy /= lanes;
        cost->delays /= lanes;
        cost->jump /= lanes;
        if (instruction->tests_data)
            cost->mispredictions = MISPREDICTED_NEVER;
    }
    return true;
}

/* Whether each turn's result goes into an array, as in a filter or a running total. */
static bool keeps_each_result(const struct body *body)
{
    vector_for_each (instruction, &body->instructions)
        if (instruction->stores && instruction->needs_chain && body_is_hot(body, instruction) &&
            instruction_moves_address(instruction) && instruction_is_steady(instruction) &&
            !instruction->has_data_address)
            return true;
    return false;
}

/* Returns whether chains set the pace. */
static bool shorten_chains(struct edit *edit)
{
    float cycles = 0, recurrence_cycles = 0;
    vector_for_each (instruction, &edit->body->instructions) {
        struct instruction_cost *cost = cost_of(edit, instruction);
        if (!instruction->is_in_chain || !is_own_code(instruction) || instruction->follows_list ||
            instruction->is_in_search || instruction->decoded->operation->is_atomic)
            continue;
        float own = (float)instruction->runs *
                    (cost->latency + (instruction->decoded->operation->touches_memory ? 4.0f : 0));
        cycles += own;
        recurrence_cycles += instruction->is_in_recurrence ? own : 0;
        cost->latency /= CHAINS;
        cost->delays /= CHAINS;
    }
    edit->row->chain_is_recurrence = 2 * recurrence_cycles > cycles;
    return 2 * cycles > (float)edit->row->compute_cycles;
}

static bool split_chains(struct edit *edit)
{
    return !keeps_each_result(edit->body) && shorten_chains(edit);
}

static bool has_fixed_divisor(const struct body_instruction *division)
{
    return !division->decoded->operation->is_root && division->runs > 1 &&
           4 * division->same_divisors >= 3 * (division->runs - 1);
}

static bool replace_divisions(struct edit *edit)
{
    uint32_t runs = 0, fixed = 0;
    vector_for_each (instruction, &edit->body->instructions) {
        if (instruction->decoded->operation->is_division && is_own_code(instruction)) {
            runs += instruction->runs;
            fixed += has_fixed_divisor(instruction) ? instruction->runs : 0;
        }
    }
    edit->row->has_fixed_divisor = 4 * fixed > runs;
    vector_for_each (instruction, &edit->body->instructions) {
        const struct operation *operation = instruction->decoded->operation;
        struct instruction_cost *cost = cost_of(edit, instruction);
        if (!operation->is_division || !is_own_code(instruction))
            continue;
        if (!edit->row->has_fixed_divisor) {
            /* These can only be made fewer, or approximate. */
            cost->latency /= 2;
            cost->occupancy /= 2;
        } else if (has_fixed_divisor(instruction)) {
            /* An integer takes two multiplications and some shifts, unless a mask will do. */
            bool is_long = !operation->is_floating && instruction->has_odd_divisor;
            cost->issue *= is_long ? 4 : 1;
            cost->latency = is_long                  ? 2 * MULTIPLY_CYCLES
                            : operation->is_floating ? MULTIPLY_CYCLES
                                                     : 1;
            cost->occupancy = 0;
        }
    }
    return runs;
}

/* A branch may decide where the next value that it tests comes from. */
static float cycles_without(const struct edit *edit, const struct body_instruction *branch)
{
    const struct traced_step *step = &edit->trace->steps.items[branch->last_step];
    if (!step->tests_data)
        return SELECT_CYCLES;
    const struct body_instruction *load =
        maker_of(edit, &edit->trace->accesses.items[step->tested - 1]);
    const struct access_history *history = load->decoded->accesses;
    return instruction_is_steady(load) || !history          ? SELECT_CYCLES
           : 4 * history->long_steps > history->short_steps ? SEARCH_CYCLES
                                                            : MERGE_CYCLES;
}

static bool predict_branches(struct edit *edit)
{
    struct probe *row = edit->row;
    if ((row->branch_cycles + row->doubtful_cycles) * WORTH_TIMING < row->compute_cycles)
        return false;
    uint32_t runs = 0, kind_tests = 0;
    const struct body_instruction *worst = edit->body->instructions.items;
    vector_for_each (instruction, &edit->body->instructions) {
        runs += instruction->misses ? instruction->runs : 0;
        kind_tests += instruction->kind_tests;
        worst = instruction->misses > worst->misses ? instruction : worst;
    }
    row->tests_kind = 5 * kind_tests > runs;
    vector_for_each (instruction, &edit->body->instructions) {
        const struct operation *operation = instruction->decoded->operation;
        struct instruction_cost *cost = cost_of(edit, instruction);
        bool ends_loop = operation->distance < 0 && !instruction->tests_data &&
                         5 * instruction->misses < instruction->runs;
        /* A large switch is an interpreter's, whose order is not free. */
        bool interprets = operation->is_indirect && operation->kind == OPERATION_JUMP &&
                          edit->body->instructions.count > LARGEST_SWITCH;
        if (instruction->decoded->in_library || ends_loop || interprets ||
            !(instruction->misses || instruction->is_doubtful))
            continue;
        cost->mispredictions = MISPREDICTED_NEVER;
        if (!operation->is_indirect && !row->tests_kind)
            cost->issue += instruction == worst ? cycles_without(edit, instruction) : SELECT_CYCLES;
    }
    return true;
}

static float used_share(const struct edit *edit, const struct traced_access *access)
{
    const struct traced_line *line = &edit->trace->lines.items[access->line];
    uint64_t used = line->used ? line->used : line->read | line->written;
    return (float)__builtin_popcountll(used) / LINE_SIZE;
}

/* The bytes that would hold any integer that the instruction loaded, and those that each has. */
static unsigned needed_bytes(const struct body_instruction *load, unsigned *held)
{
    const struct operation *operation = load->decoded->operation;
    uint64_t bits = load->bits;
    *held = LESSER(load->size, 8u);
    if (load->size > 8 && bits >> 32) {
        *held = 4;
        bits = (uint32_t)(bits | bits >> 32);
    }
    /* A count that the loop adds to may yet grow. */
    if (!bits || operation->flops || load->stores)
        return *held;
    return bits >> 16 ? *held : LESSER(bits >> 8 ? 2u : 1u, *held);
}

static void scale_miss(struct edit *edit, const struct traced_access *access, float size,
                       float traffic)
{
    struct placement place = edit->caches->placements.items[access->line];
    place.bytes = fmaxf(place.bytes, place.whole_bytes) * size;
    place.paged_bytes *= size;
    place.fresh_share = 0;
    place.is_stream |= access->pattern == PATTERN_STRIDED;
    struct miss_cost *miss = &edit->costs.misses[access->line];
    *miss = caches_cost(edit->caches, &place);
    miss->transfer *= traffic;
}

/* Once its data lies in a row, a compiler may vectorise the loop, or check its bounds only once. */
static void tighten_loop(struct edit *edit, float left)
{
    vector_for_each (instruction, &edit->body->instructions) {
        struct instruction_cost *cost = cost_of(edit, instruction);
        cost->issue *= left;
        cost->jump *= left;
        cost->latency *= instruction->is_in_chain ? left : 1;
        cost->delays *= instruction->is_in_chain ? left : 1;
    }
}

static bool drop_unused_fields(struct edit *edit)
{
    float fetched = 0, used = 0;
    vector_for_each (access, &edit->trace->accesses) {
        if (access->pattern && access->pattern <= PATTERN_STRIDED) {
            fetched++;
            used += used_share(edit, access);
        }
    }
    if (2 * fetched <= (float)edit->row->fetched_lines || used > WASTEFUL * fetched)
        return false;
    vector_for_each (access, &edit->trace->accesses) {
        if (!access->pattern || access->pattern > PATTERN_STRIDED)
            continue;
        /* Lines that a long record has between those fetched take no room in a cache anyway. */
        scale_miss(
            edit, access,
            used / fetched * LINE_SIZE /
                (float)GREATER(edit->trace->steps.items[access->step].decoded->accesses->spacing,
                               LINE_SIZE),
            used / fetched);
    }
    if (edit->body->is_loop)
        tighten_loop(edit, TIGHTENED);
    return true;
}

/* The size of the records that an instruction picks from: what divides all its steps. */
static uint64_t record_size(const struct edit *edit, const struct body_instruction *load)
{
    uint64_t size = 0, first = 0;
    vector_for_each (access, &edit->trace->accesses) {
        if (access->on_stack || maker_of(edit, access) != load)
            continue;
        first = first ? first : access->at.address;
        for (uint64_t step = GREATER(first, access->at.address) - LESSER(first, access->at.address);
             step;) {
            uint64_t rest = size % step;
            size = step;
            step = rest;
        }
    }
    return size;
}

/* Records that are picked at random take no fewer lines when they are smaller, but more of those
 * are in a cache. */
static bool pack_records(struct edit *edit)
{
    const struct body_instruction *load = edit->body->instructions.items;
    vector_for_each (instruction, &edit->body->instructions)
        load = instruction->miss_cycles > load->miss_cycles ? instruction : load;
    if (edit->row->pattern != PATTERN_SCATTERED || load->runs < FEWEST_RECORDS ||
        !is_own_code(load))
        return false;
    float size = (float)record_size(edit, load),
          used = (float)edit->row->used_bytes / (float)GREATER(edit->row->fetched_lines, 1u);
    if (size < SMALLEST_RECORD || size > SHORTEST_ROW || used > size / 3)
        return false;
    vector_for_each (access, &edit->trace->accesses)
        if (access->pattern == PATTERN_SCATTERED)
            scale_miss(edit, access, used / size, 1);
    return true;
}

static bool narrow_integers(struct edit *edit)
{
    float most = 0;
    vector_for_each (access, &edit->trace->accesses) {
        const struct body_instruction *load = maker_of(edit, access);
        if (!access->pattern || !is_own_code(load))
            continue;
        unsigned held, needed = needed_bytes(load, &held);
        bool is_flag = held == 1 && load->bits == 1 && access->pattern >= PATTERN_SCATTERED;
        if (4 * needed > held && !is_flag)
            continue;
        float share = is_flag ? 1.0f / CHAR_BIT : (float)needed / (float)held;
        scale_miss(edit, access, share, access->pattern == PATTERN_STREAM ? share : 1);
        if (load->miss_cycles > most) {
            most = load->miss_cycles;
            edit->row->value_bytes = held;
            edit->row->needed_bytes = needed;
        }
    }
    return most > 0;
}

static bool waits_for_memory(const struct probe *row)
{
    return row->slow_memory_cycles * WORTH_TIMING > row->compute_cycles + row->branch_cycles;
}

static bool shrink_data(struct edit *edit)
{
    return waits_for_memory(edit->row) &&
           (drop_unused_fields(edit) || pack_records(edit) || narrow_integers(edit));
}

/* Whether it reads one array along its order and writes another against it, or the reverse. No
 * order of the loops suits both. */
static bool transposes(const struct body *body)
{
    bool seen[2][2] = {{false}}; /* by storing, and by going against the order */
    vector_for_each (instruction, &body->instructions)
        if (body_is_hot(body, instruction) && instruction_moves_address(instruction))
            seen[instruction->stores][llabs(instruction->step) > SHORTEST_ROW] = true;
    return (seen[0][0] && seen[1][1] && !seen[0][1]) || (seen[0][1] && seen[1][0]);
}

static bool visit_in_order(struct edit *edit)
{
    uint32_t in_list = 0, in_columns = 0;
    vector_for_each (instruction, &edit->body->instructions)
        in_list += instruction->follows_list && body_is_hot(edit->body, instruction);
    bool is_transposed = transposes(edit->body);
    edit->row->walks_list = in_list && edit->row->pattern == PATTERN_DEPENDENT;
    vector_for_each (access, &edit->trace->accesses) {
        if (!access->pattern)
            continue;
        struct placement place = edit->caches->placements.items[access->line];
        float used = used_share(edit, access);
        bool is_in_column = access->pattern <= PATTERN_STRIDED && used <= 0.5f &&
                            (place.fresh_share > 0 || edit->row->changes_column);
        if (!is_in_column && !(edit->row->walks_list && access->pattern >= PATTERN_SCATTERED))
            continue;
        in_columns += is_in_column;
        place.bytes = fmaxf(place.bytes, place.whole_bytes);
        place.fresh_share = 0;
        place.is_stream = true;
        struct miss_cost *miss = &edit->costs.misses[access->line];
        timings left = miss->transfer * (is_transposed ? LEFT_IN_BLOCKS : 0);
        *miss = caches_cost(edit->caches, &place);
        miss->transfer = timings_later(miss->transfer * (is_in_column ? used : 1), left);
    }
    /* What was added up along a column is then added up in many places at once. */
    if (2 * in_columns > edit->row->fetched_lines && !is_transposed) {
        shorten_chains(edit);
        tighten_loop(edit, TIGHTENED_IN_ORDER);
    }
    return 4 * in_columns > edit->row->fetched_lines || edit->row->walks_list;
}

/* A line can be asked for early if its address needs few other misses. */
static bool prefetch_lines(struct edit *edit)
{
    if (!waits_for_memory(edit->row) || edit->row->pattern < PATTERN_SCATTERED)
        return false;
    const struct trace *trace = edit->trace;
    uint32_t depths[SLOT_COUNT] = {0}, hidden = 0, misses = 0;
    AUTO_FREE uint32_t *line_depths = xcalloc(trace->lines.count + 1, sizeof *line_depths);
    vector_for_each (step, &trace->steps) {
        const struct operation *operation = step->decoded->operation;
        uint32_t depth = 0;
        for (uint64_t slots = operation->reads | operation->address_reads; slots;
             slots &= slots - 1)
            depth = GREATER(depth, depths[__builtin_ctzll(slots)]);
        uint32_t address_depth = 0;
        for (uint64_t slots = operation->address_reads; slots; slots &= slots - 1)
            address_depth = GREATER(address_depth, depths[__builtin_ctzll(slots)]);
        if (operation->kind == OPERATION_PREFETCH)
            return false;
        step_for_each_access (access, trace, step) {
            if (access->pattern >= PATTERN_SCATTERED) {
                line_depths[access->line] = address_depth + 1;
                misses++;
                if (address_depth < DEEPEST_PREFETCH) {
                    edit->costs.misses[access->line].latency = timings_of(0);
                    hidden++;
                }
            }
            depth = GREATER(depth, access->on_stack ? 0 : line_depths[access->line]);
        }
        for (uint64_t slots = operation->writes & ~SLOT_BIT(SLOT_STACK_POINTER); slots;
             slots &= slots - 1)
            depths[__builtin_ctzll(slots)] = depth;
    }
    /* The addresses are worked out twice. */
    vector_for_each (instruction, &edit->body->instructions)
        cost_of(edit, instruction)->issue *= 1.2f;
    return hidden > DEEPEST_PREFETCH && 2 * hidden > misses &&
           (edit->body->is_loop || edit->row->pattern != PATTERN_DEPENDENT);
}

static bool enlarge_pages(struct edit *edit)
{
    if (!waits_for_memory(edit->row) || edit->row->pattern < PATTERN_STRIDED)
        return false;
    bool has_gain = false;
    vector_for_each (access, &edit->trace->accesses) {
        if (!access->pattern)
            continue;
        struct placement place = edit->caches->placements.items[access->line];
        place.paged_bytes = 0;
        struct miss_cost *miss = &edit->costs.misses[access->line];
        float latency = miss->latency[TIMING_USUAL];
        *miss = caches_cost(edit->caches, &place);
        has_gain |= miss->latency[TIMING_USUAL] < latency;
    }
    return has_gain;
}

void remedies_time(struct probe *row, const struct trace *trace, const struct body *body,
                   const struct caches *caches, const struct trace_costs *costs)
{
    /* Each changes the costs, and says whether it applies. */
    static bool (*const edits[REMEDY_COUNT])(struct edit *) = {
        [REMEDY_VECTORS] = fill_vectors,        [REMEDY_CHAINS] = split_chains,
        [REMEDY_DIVISIONS] = replace_divisions, [REMEDY_PREDICTED] = predict_branches,
        [REMEDY_SHRUNK] = shrink_data,          [REMEDY_REORDERED] = visit_in_order,
        [REMEDY_PREFETCHED] = prefetch_lines,   [REMEDY_HUGE_PAGES] = enlarge_pages,
    };
    row->has_remedies = true;
    for (enum remedy remedy = 0; row->instructions && remedy < REMEDY_COUNT; remedy++) {
        struct edit edit = {row, trace, body, caches, trace_costs_copy(costs, trace, body)};
        if (edits[remedy](&edit))
            row->remedies[remedy] = core_model_run(trace, &edit.costs, NULL).owned;
        trace_costs_free(&edit.costs);
    }
}
