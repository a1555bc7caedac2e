#include "query/sums/stack_sums.h"

/* Node 0 is the root. A caller's index is always the smaller. */
struct node {
    uint32_t caller, size, next_place;
    location_id location;
    struct amount self, total;
};

struct nodes VECTOR(struct node);

enum location_use {
    LOCATION_NEW,
    LOCATION_HIDDEN,
    LOCATION_PASSED,
    LOCATION_WANTED,
};

static enum location_use use_of(const struct query *query, location_id location,
                                location_test *wanted, void *context)
{
    AUTO(vector_free) struct frames frames = {0};
    if (query->options.hide)
        query_location_frames(query, location, &frames);
    return query->options.hide && !frames.count   ? LOCATION_HIDDEN
           : !wanted || wanted(context, location) ? LOCATION_WANTED
                                                  : LOCATION_PASSED;
}

/* The innermost node of a stack. */
struct stack_place {
    uint32_t node : 30;
    bool is_known : 1;
    bool is_below : 1; /* the stack goes on, through locations that are not wanted */
};

static void gather(struct nodes *nodes, const struct query *query,
                   const struct stack_histogram *histogram, location_test *wanted, void *context)
{
    vector_push(nodes, (struct node){0});
    if (!histogram->entries.count)
        return;
    const struct stack *stacks = stack_at(query->store, 0);
    AUTO_FREE struct stack_place *places = xcalloc(stack_end(query->store), sizeof *places);
    AUTO_FREE uint8_t *uses = xcalloc(location_end(query->store), sizeof *uses);
    AUTO(vector_free) struct VECTOR(stack_id) path = {0};
    places[0].is_known = true;
    vector_for_each (entry, &histogram->entries) {
        stack_id stack = entry->stack;
        for (; !places[stack].is_known; stack = stacks[stack].caller)
            vector_push(&path, stack);
        struct stack_place place = places[stack];
        while (path.count) {
            stack = path.items[--path.count];
            location_id location = stacks[stack].location;
            if (!uses[location])
                uses[location] = use_of(query, location, wanted, context);
            if (uses[location] == LOCATION_WANTED) {
                vector_push(nodes, (struct node){.caller = place.node, .location = location});
                place = (struct stack_place){nodes->count - 1, .is_known = true};
            }
            place.is_below |= uses[location] == LOCATION_PASSED;
            places[stack] = place;
        }
        struct node *node = &nodes->items[place.node];
        amount_add(place.is_below ? &node->total : &node->self, entry->amount);
    }
}

void stack_sums_build(struct stack_sums *sums, const struct query *query,
                      const struct stack_histogram *histogram, location_test *wanted, void *context)
{
    AUTO(vector_free) struct nodes nodes = {0};
    gather(&nodes, query, histogram, wanted, context);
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
