#include "analysis/causes/software/code_signs.h"

#include "analysis/causes/software/libraries.h"
#include "analysis/code/known_code.h"

enum {
    TINY_FUNCTION = 20, /* instructions */
    SHORT_LOOP = 24,
    SHORT_BODY = 64,
    LEAST_SLOT_USES = 4,
};

static const struct instruction *
instruction_at(struct code_index *code, const struct known_routine *known, location_id location)
{
    uint64_t address = location_at(code->query->store, location)->address;
    return &known->routine.instructions.items[routine_find(&known->routine, address)];
}

const char *called_name(struct code_index *code, location_id location)
{
    struct known_routine *known = known_routine_at(code, location);
    const struct instruction *call = known ? instruction_at(code, known, location) : NULL;
    if (!call || call->flow != FLOW_CALL || !(call->target || call->reference))
        return NULL;
    return known_label(code, known, call->target ?: call->reference);
}

bool is_outside_loops(struct code_index *code, location_id location)
{
    return known_routine_at(code, location) && !loop_at(code, location);
}

bool has_short_body(struct code_index *code, location_id location)
{
    const struct known_routine *known = known_routine_at(code, location);
    if (!known)
        return false;
    const struct flow_graph *graph = &known->graph;
    size_t at = (size_t)(instruction_at(code, known, location) - known->routine.instructions.items);
    uint32_t loop = graph->blocks.items[graph->block_of[at]].loop, count = 0;
    vector_for_each (block, &graph->blocks)
        count += block->loop == loop ? block->count : 0;
    return count <= SHORT_BODY;
}

bool is_tiny_function(struct code_index *code, location_id location)
{
    const struct known_routine *known = known_routine_at(code, location);
    if (!known || known->graph.loops.count)
        return false;
    size_t count = 0;
    vector_for_each (instruction, &known->routine.instructions) {
        if (instruction->flow == FLOW_CALL || instruction->is_repeated)
            return false;
        count += !instruction->is_padding;
    }
    return count <= TINY_FUNCTION;
}

bool is_unoptimised_function(struct code_index *code, location_id location)
{
    const struct known_routine *known = known_routine_at(code, location);
    if (!known || known->routine.machine == MACHINE_I386)
        return false;
    /* As the decoders number them: rbp, with rbx and r12 to r15; sp and x29, with x19 to x28. */
    bool is_arm = known->routine.machine == MACHINE_AARCH64;
    uint32_t frame = is_arm ? 1u << 31 | 1u << 29 : 1u << 5;
    uint32_t preserved = is_arm ? 0x3ffu << 19 : 1u << 3 | 0xfu << 12;
    size_t count = 0, in_frame = 0, stored = 0;
    bool sets_frame = is_arm;
    for (uint32_t at = 0; at < known->routine.instructions.count; at++) {
        const struct instruction *instruction = &known->routine.instructions.items[at];
        /* mov rbp, rsp */
        sets_frame |=
            at < 3 && instruction->size == 3 && !memcmp(instruction->bytes, "\x48\x89\xe5", 3);
        if (known->graph.blocks.items[known->graph.block_of[at]].loop == NO_INDEX)
            continue;
        if ((instruction->reads | instruction->writes) & preserved)
            return false;
        /* A variable's slot needs no index, which would be one more register. */
        bool is_slot = instruction->reads & frame && !instruction->vector_bits &&
                       __builtin_popcount(instruction->reads) <= 1 + instruction->stores;
        count++;
        in_frame += is_slot && (instruction->loads || instruction->stores);
        stored += is_slot && instruction->stores;
    }
    return sets_frame && stored && in_frame >= LEAST_SLOT_USES && 6 * in_frame >= count;
}

bool lacks_bit_count(struct code_index *code, location_id location)
{
    const struct known_routine *known = known_routine_at(code, location);
    if (!known || known->routine.machine != MACHINE_X86_64)
        return false;
    /* f3, perhaps REX, 0f b8. Code with VEX or EVEX was built for a processor that has it. */
    vector_for_each (instruction, &known->routine.instructions) {
        const uint8_t *bytes = instruction->bytes;
        if (*bytes == 0x62 || *bytes == 0xc4 || *bytes == 0xc5 ||
            (*bytes == 0xf3 && memmem(bytes, LESSER(instruction->size, 4u), "\x0f\xb8", 2)))
            return false;
    }
    return true;
}

bool has_atomic_instruction(struct code_index *code, location_id location)
{
    const struct known_routine *known = known_routine_at(code, location);
    if (!known || known->routine.machine != MACHINE_X86_64)
        return false;
    vector_for_each (instruction, &known->routine.instructions)
        if (*instruction->bytes == 0xf0)
            return true;
    return false;
}

static bool steps_through_nodes(struct code_index *code, struct known_routine *known, uint32_t at)
{
    const struct flow_graph *graph = &known->graph;
    uint32_t loop = graph->blocks.items[graph->block_of[at]].loop, count = 0;
    bool steps = false;
    vector_for_each (block, &graph->blocks) {
        if (loop == NO_INDEX || !loop_holds(graph, loop, (uint32_t)(block - graph->blocks.items)))
            continue;
        if ((count += block->count) > SHORT_LOOP)
            return false;
        for (uint32_t i = block->first; i < block->first + block->count; i++) {
            function_id function = known_site(code, known, i)->function;
            if (known->routine.instructions.items[i].flow == FLOW_CALL)
                return false;
            steps |= habit_of_name(function_name(known->names, function)) == HABIT_NODES;
        }
    }
    return steps;
}

enum habit habit_of_instructions(struct code_index *code, location_id location)
{
    struct known_routine *known = known_routine_at(code, location);
    if (!known)
        return HABIT_NONE;
    const struct instruction *first = known->routine.instructions.items,
                             *sampled = instruction_at(code, known, location);
    /* A sample lands in a string instruction, or just after it. */
    const struct instruction *string =
        sampled->is_repeated || sampled == first ? sampled : sampled - 1;
    if (string->is_repeated && string->stores)
        return string->loads ? HABIT_BLOCK_COPY : HABIT_CLEAR;
    return steps_through_nodes(code, known, (uint32_t)(sampled - first)) ? HABIT_NODES : HABIT_NONE;
}
