#include "analysis/code/block_counts.h"

#include "store/tables/code/jump.h"

#include <math.h>

static struct string_key jump_key(uint64_t from, uint64_t to)
{
    return NUMBERS_KEY(from, to);
}

/* Jumps are not kept by stack or thread, so neither may narrow the instructions. */
static void read_counts(struct code_index *index)
{
    const struct query *query = index->query;
    const struct store *store = query->store;
    metric_id metric = metric_find(store, METRIC_INSTRUCTIONS_RUN);
    index->counts_read = true;
    if (!metric)
        return;
    table_for_each (sample, sample, store) {
        if (measure_at(store, sample->measure)->metric != metric ||
            !query_keeps_run(query, thread_run(store, sample->thread)))
            continue;
        const struct location *location =
            location_at(store, stack_at(store, sample->stack)->location);
        map_insert(&known_module(index, location->module)->executed, location->address)->value +=
            sample->weight;
        index->has_counts = true;
    }
    table_for_each (jump, jump, store) {
        if (!jump->run || !query_keeps_run(query, jump->run))
            continue;
        struct known_module *module = known_module(index, jump->module);
        string_map_insert(&module->taken, jump_key(jump->from, jump->to))->value += jump->count;
        map_insert(&module->taken_from, jump->from)->value += jump->count;
    }
}

bool counts_available(struct code_index *index)
{
    if (!index->counts_read)
        read_counts(index);
    return index->has_counts;
}

bool counts_cover(struct code_index *index, const struct known_routine *known)
{
    return counts_available(index) && known->home->executed.count;
}

static uint64_t runs_of(const struct known_routine *known, uint32_t instruction)
{
    return map_value(&known->home->executed,
                     known->routine.instructions.items[instruction].address);
}

static uint64_t flow_through_table(const struct known_routine *known, const struct block *hub,
                                   const struct block *to)
{
    const struct instruction *all = known->routine.instructions.items;
    uint64_t count = 0;
    vector_for_each (jumper, &hub->predecessors) {
        uint64_t from = all[block_last(&known->graph.blocks.items[*jumper])].address;
        count += to ? string_map_value(&known->home->taken, jump_key(from, all[to->first].address))
                    : map_value(&known->home->taken_from, from);
    }
    return count;
}

/* A repeated instruction counts once for each round, so a plain one speaks for the block. */
uint64_t block_runs(const struct known_routine *known, uint32_t index)
{
    const struct block *block = &known->graph.blocks.items[index];
    if (!block->count)
        return flow_through_table(known, block, NULL);
    for (uint32_t i = block->first; i <= block_last(block); i++)
        if (!known->routine.instructions.items[i].is_repeated)
            return runs_of(known, i);
    uint64_t address = known->routine.instructions.items[block->first].address;
    uint64_t runs = runs_of(known, block->first);
    return runs - LESSER(runs, string_map_value(&known->home->taken, jump_key(address, address)));
}

uint64_t block_flow(const struct known_routine *known, uint32_t from, uint32_t to)
{
    const struct block *source = &known->graph.blocks.items[from];
    const struct block *target = &known->graph.blocks.items[to];
    if (!source->count)
        return flow_through_table(known, source, target);
    const struct instruction *all = known->routine.instructions.items;
    const struct instruction *last = &all[block_last(source)];
    uint64_t runs = runs_of(known, block_last(source));
    if (source->successors.count == 1 && last->flow != FLOW_BRANCH && !last->is_repeated)
        return runs;
    uint64_t taken = LESSER(runs, map_value(&known->home->taken_from, last->address));
    return (last->target == all[target->first].address ? taken : 0) +
           (to == from + 1 ? runs - taken : 0);
}

static struct block_row describe_block(struct code_index *index, struct known_routine *known,
                                       uint32_t number)
{
    const struct block *block = &known->graph.blocks.items[number];
    const struct site *site = known_site(index, known, block->first);
    return (struct block_row){
        .function = known->function,
        .module = known->module,
        .address = known->routine.instructions.items[block->first].address,
        .length = block->count,
        .file = site->file ? text_at(known->names, site->file) : NULL,
        .line = site->line,
        .loop = known_loop(index, known, block->first),
        .runs = counts_cover(index, known) ? (double)block_runs(known, number) : NAN,
    };
}

void query_blocks(struct code_index *index, const struct query_metric *metric,
                  struct block_rows *blocks)
{
    const struct stack_sums *sums = &known_sums(index, metric)->sums;
    AUTO(map_free) struct map row_of_block = {0};
    AUTO(vector_free) struct VECTOR(struct group_sum) groups = {0};
    vector_reserve(&groups, 1);
    for (uint32_t at = 0; at < sums->count; at++) {
        location_id location = sums->items[at].location;
        struct known_routine *known = known_routine_at(index, location);
        if (!known)
            continue;
        uint64_t address = location_at(index->query->store, location)->address;
        uint32_t block = known->graph.block_of[routine_find(&known->routine, address)];
        struct map_entry *entry =
            map_insert(&row_of_block, (uintptr_t)&known->graph.blocks.items[block]);
        if (!entry->value) {
            vector_push(blocks, describe_block(index, known, block));
            vector_push(&groups, (struct group_sum){0});
            entry->value = groups.count;
        }
        struct group_sum *group = &groups.items[entry->value - 1];
        group_sum_add(group, sums, at);
        blocks->items[entry->value - 1].self = group->self;
        blocks->items[entry->value - 1].total = group->total;
    }
}
