#include "analysis/code/loops.h"

#include "analysis/code/loop_facts.h"

static void number_loops(struct code_index *index, struct known_routine *known)
{
    known->first_loop = (loop_id)index->loops.count + 1;
    for (uint32_t loop = 0; loop < known->graph.loops.count; loop++) {
        uint32_t parent = known->graph.loops.items[loop].parent;
        struct loop_info *info = xcalloc(1, sizeof *info);
        info->parent = parent == NO_INDEX ? 0 : known->first_loop + parent;
        loop_describe(index, known, loop, info);
        vector_push(&index->loops, info);
    }
}

loop_id known_loop(struct code_index *index, struct known_routine *known, uint32_t instruction)
{
    uint32_t loop = known->graph.blocks.items[known->graph.block_of[instruction]].loop;
    if (loop == NO_INDEX)
        return 0;
    if (!known->first_loop)
        number_loops(index, known);
    return known->first_loop + loop;
}

loop_id loop_at(struct code_index *index, location_id location)
{
    struct known_routine *known = known_routine_at(index, location);
    uint64_t address = location_at(index->query->store, location)->address;
    return known ? known_loop(index, known, routine_find(&known->routine, address)) : 0;
}

const struct loop_info *loop_get(const struct code_index *index, loop_id loop)
{
    return index->loops.items[loop - 1];
}

static void add_up(struct code_index *index, const struct stack_sums *sums,
                   struct loop_costs *costs)
{
    AUTO(vector_free) struct VECTOR(struct group_sum) groups = {0};
    vector_reserve(&groups, 1);
    for (uint32_t at = 0; at < sums->count; at++) {
        loop_id loop = loop_at(index, sums->items[at].location);
        for (; loop; loop = loop_get(index, loop)->parent) {
            struct map_entry *entry = map_insert(&costs->row_of_loop, loop);
            if (!entry->value) {
                vector_push(&costs->rows, (struct loop_cost){.loop = loop});
                vector_push(&groups, (struct group_sum){0});
                entry->value = groups.count;
            }
            struct group_sum *group = &groups.items[entry->value - 1];
            group_sum_add(group, sums, at);
            costs->rows.items[entry->value - 1] =
                (struct loop_cost){loop, group->self, group->total};
        }
    }
}

void query_loops(struct code_index *index, const struct query_metric *metric,
                 struct loop_costs *costs)
{
    AUTO(histogram_free) struct stack_histogram histogram = {0};
    histogram_add_query(&histogram, index->query, metric);
    loops_of_histogram(index, &histogram, costs);
}

static bool is_in_loop(void *index, location_id location)
{
    return loop_at(index, location);
}

void loops_of_histogram(struct code_index *index, const struct stack_histogram *histogram,
                        struct loop_costs *costs)
{
    AUTO(vector_free) struct stack_sums sums = {0};
    stack_sums_build(&sums, index->query, histogram, is_in_loop, index);
    *costs = (struct loop_costs){.whole = histogram->total};
    add_up(index, &sums, costs);
}

const struct loop_cost *loop_costs_find(const struct loop_costs *costs, loop_id loop)
{
    uint64_t row = map_value(&costs->row_of_loop, loop);
    return row ? &costs->rows.items[row - 1] : NULL;
}

void loop_costs_free(struct loop_costs *costs)
{
    vector_free(&costs->rows);
    map_free(&costs->row_of_loop);
}
