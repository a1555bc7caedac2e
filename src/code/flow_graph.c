#include "code/flow_graph.h"

#include "base/string_map.h"
#include "code/loop_nest.h"

struct flow_builder {
    struct flow_graph *graph;
    const struct routine *routine;
    struct map jump_at;       /* by address */
    struct string_map hub_of; /* by a table's targets */
};

static bool goes_on(const struct flow_builder *builder, uint32_t index)
{
    const struct instruction *instruction = &builder->routine->instructions.items[index];
    return instruction_falls_through(instruction) && routine_adjoins(builder->routine, index + 1) &&
           !(instruction->flow == FLOW_CALL && map_find(&builder->jump_at, instruction->address));
}

static void mark_leader(const struct routine *routine, bool *leads, uint64_t address)
{
    uint32_t index = routine_find_start(routine, address);
    if (index != NO_INDEX)
        leads[index] = true;
}

static void cut_blocks(const struct flow_builder *builder)
{
    const struct routine *routine = builder->routine;
    const struct instruction *all = routine->instructions.items;
    struct flow_graph *graph = builder->graph;
    AUTO_FREE bool *leads = xcalloc(routine->instructions.count + 1, sizeof *leads);
    mark_leader(routine, leads, routine->entry);
    vector_for_each (jump, &routine->jumps)
        vector_for_each (target, &jump->targets)
            mark_leader(routine, leads, *target);
    bool in_filler = false;
    for (uint32_t i = 0; i < routine->instructions.count; i++) {
        if (instruction_jumps(&all[i]) && all[i].target)
            mark_leader(routine, leads, all[i].target);
        leads[i] |= in_filler && !all[i].is_padding;
        leads[i + 1] |= all[i].flow == FLOW_BRANCH || !goes_on(builder, i);
        in_filler = !goes_on(builder, i) || (in_filler && all[i].is_padding);
    }
    for (uint32_t i = 0; i < routine->instructions.count; i++) {
        if (!i || leads[i])
            vector_push(&graph->blocks, (struct block){.first = i, .loop = NO_INDEX});
        vector_last(&graph->blocks)->count++;
        graph->block_of[i] = (uint32_t)graph->blocks.count - 1;
    }
}

static void link_blocks(struct flow_graph *graph, uint32_t from, uint32_t to)
{
    struct indexes *successors = &graph->blocks.items[from].successors;
    if (successors->count && *vector_last(successors) == to)
        return;
    vector_push(successors, to);
    vector_push(&graph->blocks.items[to].predecessors, from);
}

static void link_to_address(const struct flow_builder *builder, uint32_t from, uint64_t address)
{
    uint32_t index = routine_find_start(builder->routine, address);
    if (index != NO_INDEX)
        link_blocks(builder->graph, from, builder->graph->block_of[index]);
}

/* Jumps through one table meet in one block. An interpreter that dispatches at the end of each
 * handler then has one loop, and edges that grow with its handlers instead of their square. */
static uint32_t hub_for(struct flow_builder *builder, const struct addresses *targets)
{
    struct flow_graph *graph = builder->graph;
    struct string_key key = {targets->items, .length = targets->count * sizeof *targets->items};
    if (!string_map_find(&builder->hub_of, key)) {
        uint32_t hub = (uint32_t)graph->blocks.count;
        string_map_insert(&builder->hub_of, key)->value = hub;
        vector_push(&graph->blocks, (struct block){.loop = NO_INDEX});
        vector_for_each (target, targets)
            link_to_address(builder, hub, *target);
    }
    return (uint32_t)string_map_value(&builder->hub_of, key);
}

static void link_all(struct flow_builder *builder)
{
    struct flow_graph *graph = builder->graph;
    for (uint32_t block = 0, count = (uint32_t)graph->blocks.count; block < count; block++) {
        uint32_t last = block_last(&graph->blocks.items[block]);
        const struct instruction *instruction = &builder->routine->instructions.items[last];
        const struct routine_jump *jump = map_pointer(&builder->jump_at, instruction->address);
        if (goes_on(builder, last))
            link_blocks(graph, block, block + 1);
        if (instruction_jumps(instruction) && instruction->target)
            link_to_address(builder, block, instruction->target);
        else if (jump && jump->targets.count)
            link_blocks(graph, block, hub_for(builder, &jump->targets));
    }
}

static void mark_reachable(struct flow_graph *graph)
{
    AUTO(vector_free) struct indexes pending = {0};
    vector_push(&pending, graph->entry);
    while (pending.count) {
        struct block *block = &graph->blocks.items[pending.items[--pending.count]];
        if (block->reachable)
            continue;
        block->reachable = true;
        vector_for_each (successor, &block->successors)
            vector_push(&pending, *successor);
    }
}

static void note_vectors(struct flow_graph *graph, const struct routine *routine)
{
    for (uint32_t i = 0; i < routine->instructions.count; i++) {
        uint32_t loop = graph->blocks.items[graph->block_of[i]].loop;
        if (loop == NO_INDEX)
            continue;
        uint16_t *widest = &graph->loops.items[loop].vector_bits;
        *widest = GREATER(*widest, routine->instructions.items[i].vector_bits);
    }
}

void flow_graph_build(struct flow_graph *graph, const struct routine *routine)
{
    *graph = (struct flow_graph){
        .block_of = xcalloc(routine->instructions.count + 1, sizeof *graph->block_of),
        .entry = routine_find_start(routine, routine->entry),
    };
    struct flow_builder builder = {.graph = graph, .routine = routine};
    vector_for_each (jump, &routine->jumps)
        map_insert(&builder.jump_at, jump->address)->pointer = jump;
    cut_blocks(&builder);
    link_all(&builder);
    map_free(&builder.jump_at);
    string_map_free(&builder.hub_of);
    if (graph->entry != NO_INDEX) {
        graph->entry = graph->block_of[graph->entry];
        mark_reachable(graph);
    }
    loop_nest_find(graph);
    note_vectors(graph, routine);
}

void flow_graph_free(struct flow_graph *graph)
{
    vector_for_each (block, &graph->blocks) {
        vector_free(&block->successors);
        vector_free(&block->predecessors);
    }
    vector_free(&graph->blocks);
    vector_free(&graph->loops);
    free(TAKE(graph->block_of));
}

bool loop_holds(const struct flow_graph *graph, uint32_t loop, uint32_t block)
{
    uint32_t around = graph->blocks.items[block].loop;
    while (around != NO_INDEX && around > loop)
        around = graph->loops.items[around].parent;
    return around == loop;
}
