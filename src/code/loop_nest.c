#include "code/loop_nest.h"

/* Bounds the work on contrived code. */
enum {
    DEEPEST_LOOP = 64
};

struct block_visit {
    uint32_t order, low; /* order 0: not yet visited */
    uint32_t next_edge;
    bool on_stack;
};

struct loop_search {
    struct flow_graph *graph;
    struct block_visit *visits;
    struct indexes path, stack;
    uint32_t clock;
};

/* Edges into a header are cut. So are those from outside a loop, which all lead to headers. */
static bool follows(const struct flow_graph *graph, uint32_t from, uint32_t to)
{
    const struct block *target = &graph->blocks.items[to];
    return target->loop == graph->blocks.items[from].loop && !target->is_header;
}

static bool leads_to_itself(const struct flow_graph *graph, uint32_t block)
{
    vector_for_each (successor, &graph->blocks.items[block].successors)
        if (*successor == block)
            return follows(graph, block, block);
    return false;
}

/* Padding before a block and an exception handler that rejoins it are no ways into a loop. */
static bool is_entered(const struct flow_graph *graph, uint32_t index)
{
    const struct block *block = &graph->blocks.items[index];
    vector_for_each (predecessor, &block->predecessors) {
        const struct block *from = &graph->blocks.items[*predecessor];
        if (from->loop != block->loop && from->reachable == block->reachable)
            return true;
    }
    return index == graph->entry;
}

static void add_loop(struct flow_graph *graph, const uint32_t *members, size_t count)
{
    uint32_t parent = graph->blocks.items[members[0]].loop, first = NO_INDEX;
    struct loop loop = {
        .parent = parent,
        .depth = parent == NO_INDEX ? 1 : graph->loops.items[parent].depth + 1,
        .header = NO_INDEX,
    };
    for (size_t i = 0; i < count; i++)
        graph->blocks.items[members[i]].loop = (uint32_t)graph->loops.count;
    for (size_t i = 0; i < count; i++) {
        first = LESSER(first, members[i]);
        if (!is_entered(graph, members[i]))
            continue;
        graph->blocks.items[members[i]].is_header = true;
        loop.header = LESSER(loop.header, members[i]);
        loop.header_count++;
    }
    if (!loop.header_count) {
        graph->blocks.items[first].is_header = true;
        loop.header = first;
        loop.header_count = 1;
    }
    vector_push(&graph->loops, loop);
}

static void enter(struct loop_search *search, uint32_t block)
{
    search->clock++;
    search->visits[block] = (struct block_visit){search->clock, search->clock, .on_stack = true};
    vector_push(&search->path, block);
    vector_push(&search->stack, block);
}

static void leave(struct loop_search *search)
{
    uint32_t block = search->path.items[--search->path.count];
    const struct block_visit *visit = &search->visits[block];
    if (search->path.count) {
        struct block_visit *caller = &search->visits[*vector_last(&search->path)];
        caller->low = LESSER(caller->low, visit->low);
    }
    if (visit->low != visit->order)
        return;
    size_t end = search->stack.count;
    do
        search->visits[search->stack.items[--search->stack.count]].on_stack = false;
    while (search->stack.items[search->stack.count] != block);
    if (end - search->stack.count > 1 || leads_to_itself(search->graph, block))
        add_loop(search->graph, search->stack.items + search->stack.count,
                 end - search->stack.count);
}

/* Tarjan's algorithm, without recursion. */
static void search_from(struct loop_search *search, uint32_t root)
{
    enter(search, root);
    while (search->path.count) {
        uint32_t block = *vector_last(&search->path);
        struct block_visit *visit = &search->visits[block];
        const struct indexes *successors = &search->graph->blocks.items[block].successors;
        if (visit->next_edge == successors->count) {
            leave(search);
            continue;
        }
        uint32_t next = successors->items[visit->next_edge++];
        if (!follows(search->graph, block, next))
            continue;
        if (!search->visits[next].order)
            enter(search, next);
        else if (search->visits[next].on_stack)
            visit->low = LESSER(visit->low, search->visits[next].order);
    }
}

void loop_nest_find(struct flow_graph *graph)
{
    struct loop_search search = {.graph = graph};
    size_t known = SIZE_MAX;
    for (int depth = 0; depth < DEEPEST_LOOP && known != graph->loops.count; depth++) {
        known = graph->loops.count;
        search.visits = xcalloc(graph->blocks.count + 1, sizeof *search.visits);
        for (uint32_t block = 0; block < graph->blocks.count; block++)
            if (!search.visits[block].order)
                search_from(&search, block);
        free(search.visits);
    }
    vector_free(&search.path);
    vector_free(&search.stack);
}
