#include "emulate/model/body.h"

enum {
    LARGEST_LOOP = 256,
    FEWEST_TURNS = 5,
    MOST_KINDS = 32,
};

/* One bit for each instruction of the body. */
typedef uint64_t instruction_set __attribute__((vector_size(LARGEST_LOOP / 8), aligned(16)));

#define SET_HAS(set, index) ((set)[(index) / 64] >> (index) % 64 & 1)
#define SET_ADD(set, index) ((set)[(index) / 64] |= UINT64_C(1) << (index) % 64)

/* The stack pointer is kept by the front end, and holds nothing up. */
#define for_each_slot(slot, slots)                                                                 \
    for (uint64_t left_ = (slots) & ~SLOT_BIT(SLOT_STACK_POINTER), slot;                           \
         left_ && (slot = (uint64_t)__builtin_ctzll(left_), true); left_ &= left_ - 1)

static struct body_instruction *enter(struct body *body, const struct trace *trace, uint32_t index)
{
    const struct traced_step *step = &trace->steps.items[index];
    struct decoded_instruction *decoded = step->decoded;
    if (decoded->body_index >= body->instructions.count ||
        body_at(body, step)->decoded != decoded) {
        decoded->body_index = (uint32_t)body->instructions.count;
        vector_push(&body->instructions, (struct body_instruction){.decoded = decoded,
                                                                   .first_step = index,
                                                                   .value = step->value});
    }
    return body_at(body, step);
}

static void count_run(struct body_instruction *instruction, const struct trace *trace,
                      const struct traced_step *step)
{
    int64_t move = (int64_t)(step->value - instruction->value);
    instruction->steady_runs += instruction->runs > 1 && move == instruction->step;
    instruction->moving_runs += move != 0;
    instruction->value = step->value;
    instruction->step = move;
    instruction->runs++;
    instruction->is_owned |= step->is_owned;
    instruction->misses += step->is_mispredicted && step->is_owned;
    instruction->tests_data |= step->tests_data;
    instruction->has_data_address |= step->has_data_address;
    step_for_each_access (access, trace, step) {
        if (access->on_stack)
            continue;
        instruction->is_beyond_stack = true;
        instruction->stores |= access->at.stores;
        instruction->size = access->at.size;
        instruction->bits |= access->at.loads ? access->bits : 0;
        if (access->pattern && step->is_owned)
            instruction->miss_cycles += access->latency + access->transfer;
    }
}

/* A switch with few cases becomes a row of branches on one value. */
static void find_kind_tests(struct body *body, const struct trace *trace)
{
    uint32_t tested = 0;
    vector_for_each (step, &trace->steps) {
        if (!step->tests_data || !body_at(body, step)->misses)
            continue;
        body_at(body, step)->kind_tests +=
            step->tested == tested && trace->accesses.items[tested - 1].bits < MOST_KINDS;
        tested = step->tested;
    }
}

/* Equal for two values that are copies of one result, or loads of one word that nothing changed. */
static uint64_t origin_of(const struct trace *trace, const struct traced_step *step,
                          const uint64_t *origins, unsigned slot)
{
    if (!step->access_count)
        return origins[slot];
    const struct traced_access *access = &trace->accesses.items[step->first_access];
    return hash_mix(access->at.address, access->producer);
}

static void find_divisors(struct body *body, const struct trace *trace)
{
    uint64_t origins[SLOT_COUNT + 1] = {0}, latest = 1;
    vector_for_each (step, &trace->steps) {
        const struct operation *operation = step->decoded->operation;
        uint64_t origin = (uintptr_t)step;
        if (operation->is_division && !operation->is_root) {
            struct body_instruction *instruction = body_at(body, step);
            uint64_t divisor = origin_of(trace, step, origins, operation->last_source);
            instruction->same_divisors += divisor == instruction->divisor || divisor == latest;
            instruction->divisor = latest = divisor;
            uint64_t value =
                step->access_count ? trace->accesses.items[step->first_access].bits : step->value;
            instruction->has_odd_divisor |= __builtin_popcountll(value) != 1;
        } else if (operation->kind == OPERATION_MOVE) {
            origin = origin_of(trace, step, origins, operation->last_source);
        }
        for_each_slot(slot, operation->writes) origins[slot] = origin;
    }
}

/* Adds to each instruction's set all that any of its runs was worked out from. */
static void find_inputs(const struct trace *trace, instruction_set *inputs)
{
    instruction_set slots[SLOT_COUNT] = {0};
    AUTO_FREE instruction_set *stored = xrealloc(NULL, trace->accesses.count + 1, sizeof *stored);
    vector_for_each (step, &trace->steps) {
        const struct operation *operation = step->decoded->operation;
        instruction_set set = {0};
        for_each_slot(slot, operation->reads | operation->address_reads) set |= slots[slot];
        step_for_each_access (access, trace, step)
            if (access->producer)
                set |= stored[access->producer - 1];
        inputs[step->decoded->body_index] |= set;
        SET_ADD(set, step->decoded->body_index);
        for (unsigned i = 0; i < step->access_count; i++)
            stored[step->first_access + i] = set;
        for_each_slot(slot, operation->writes) slots[slot] = set;
    }
}

static bool may_be_counter(const struct body_instruction *instruction)
{
    const struct operation *operation = instruction->decoded->operation;
    if (instruction->is_beyond_stack)
        return false;
    return operation->kind == OPERATION_MOVE ||
           (!operation->is_floating && operation->latency <= 1 &&
            (__builtin_popcountll(operation->reads) <= 1 ||
             (instruction->moving_runs && instruction_is_steady(instruction))));
}

/* Instructions are in one chain if each needs the other. */
static void find_chain_of(struct body *body, const instruction_set *inputs, size_t i)
{
    struct body_instruction *all = body->instructions.items, *own = &all[i];
    const struct operation *operation = own->decoded->operation;
    bool has_load = false, decides = false;
    unsigned operators = 0;
    for (size_t j = 0; j < body->instructions.count; j++) {
        if (!SET_HAS(inputs[i], j) || !SET_HAS(inputs[j], i))
            continue;
        own->is_in_chain |= !may_be_counter(&all[j]);
        operators |= 1u << all[j].decoded->operation->reduction;
        own->links += all[j].decoded->operation->kind != OPERATION_MOVE;
        has_load |=
            instruction_moves_address(&all[j]) && !all[j].stores && !instruction_is_steady(&all[j]);
    }
    for (size_t j = 0; own->is_in_chain && body_is_hot(body, own) && j < body->instructions.count;
         j++) {
        if (!SET_HAS(inputs[j], i) || 2 * all[j].runs <= own->runs)
            continue;
        all[j].needs_chain = true;
        decides |= all[j].decoded->operation->kind == OPERATION_BRANCH;
    }
    own->is_in_recurrence = operators & 1u << REDUCTION_NONE ||
                            __builtin_popcount(operators & ~(1u << REDUCTION_ANY)) > 1;
    own->is_in_search = has_load && decides;
    own->follows_list = own->is_in_chain && !own->links && own->size == sizeof(uint64_t) &&
                        own->moving_runs && __builtin_popcountll(operation->address_reads) == 1;
}

static void find_chains(struct body *body, const struct trace *trace)
{
    instruction_set inputs[LARGEST_LOOP] = {0};
    find_inputs(trace, inputs);
    for (size_t i = 0; i < body->instructions.count; i++)
        if (SET_HAS(inputs[i], i))
            find_chain_of(body, inputs, i);
}

static uint32_t samples_from(const struct decoded_instruction *decoded)
{
    return !decoded ? 0 : decoded->samples + (decoded->next ? decoded->next->samples : 0);
}

/* Samples gather on both sides of a branch that goes either way. */
static bool is_two_sided(const struct decoded_instruction *branch)
{
    uint32_t one = samples_from(branch->next), other = samples_from(branch->target);
    return 6 * LESSER(one, other) > GREATER(one, other);
}

void body_find(struct body *body, const struct trace *trace, bool rewrites_data)
{
    body->instructions.count = body->most_runs = 0;
    bool divides = false;
    for (uint32_t i = 0; i < trace->steps.count; i++) {
        struct body_instruction *instruction = enter(body, trace, i);
        count_run(instruction, trace, &trace->steps.items[i]);
        instruction->last_step = i;
        body->most_runs = GREATER(body->most_runs, instruction->runs);
        divides |= instruction->decoded->operation->is_division;
    }
    vector_for_each (instruction, &body->instructions)
        instruction->is_doubtful =
            rewrites_data && instruction->tests_data && is_two_sided(instruction->decoded);
    find_kind_tests(body, trace);
    if (divides)
        find_divisors(body, trace);
    body->is_loop = body->instructions.count <= LARGEST_LOOP && body->most_runs >= FEWEST_TURNS;
    if (body->is_loop)
        find_chains(body, trace);
}

void body_free(struct body *body)
{
    vector_free(&body->instructions);
}
