#include "query/sums/stack_sums.h"

/* Node 0 is the root. A caller's index is always the smaller. */
struct node {
    uint32_t caller, size, next_place;
    location_id location;
    struct amount self, total;
};

struct nodes VECTOR(struct node);

static bool is_hidden(const struct query *query, location_id location)
{
    if (!query->options.hide)
        return false;
    AUTO(vector_free) struct frames frames = {0};
    query_location_frames(query, location, &frames);
    return !frames.count;
}

static void gather(struct nodes *nodes, const struct query *query,
                   const struct stack_histogram *histogram)
{
    /* One more than its index. */
    AUTO_FREE uint32_t *node_of_stack =
        xcalloc(histogram->entries.count ? stack_end(query->store) : 0, sizeof *node_of_stack);
    AUTO(vector_free) struct VECTOR(stack_id) path = {0};
    vector_push(nodes, (struct node){0});
    vector_for_each (entry, &histogram->entries) {
        stack_id stack = entry->stack;
        for (; stack && !node_of_stack[stack]; stack = stack_at(query->store, stack)->caller)
            vector_push(&path, stack);
        uint32_t node = stack ? node_of_stack[stack] - 1 : 0;
        while (path.count) {
            stack = path.items[--path.count];
            location_id location = stack_at(query->store, stack)->location;
            if (!is_hidden(query, location)) {
                vector_push(nodes, (struct node){.caller = node, .location = location});
                node = (uint32_t)nodes->count - 1;
            }
            node_of_stack[stack] = node + 1;
        }
        amount_add(&nodes->items[node].self, entry->amount);
    }
}

void stack_sums_build(struct stack_sums *sums, const struct query *query,
                      const struct stack_histogram *histogram)
{
    AUTO(vector_free) struct nodes nodes = {0};
    gather(&nodes, query, histogram);
    for (size_t i = nodes.count - 1; i > 0; i--) {
        struct node *node = &nodes.items[i], *caller = &nodes.items[node->caller];
        amount_add(&node->total, node->self);
        amount_add(&caller->total, node->total);
        caller->size += ++node->size;
    }
    vector_reserve(sums, nodes.count);
    sums->count = nodes.count - 1;
    for (size_t i = 1; i < nodes.count; i++) {
        struct node *node = &nodes.items[i], *caller = &nodes.items[node->caller];
        uint32_t place = caller->next_place;
        caller->next_place += node->size;
        node->next_place = place + 1;
        sums->items[place] =
            (struct stack_sum){node->location, node->self, node->total, place + node->size};
    }
}
