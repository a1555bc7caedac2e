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

/* The innermost node of a stack. */
struct stack_place {
    uint32_t node : 30;
    bool is_known : 1;
    bool is_below : 1; /* the stack goes on, through locations that are not wanted */
};

struct gathering {
    const struct query *query;
    location_test *wanted;
    void *context;
    struct nodes nodes;
    struct stack_place *places; /* by stack */
    uint8_t *uses;              /* by location */
    struct VECTOR(stack_id) path;
};

static struct gathering gathering_new(const struct query *query, location_test *wanted,
                                      void *context)
{
    struct gathering gathering = {query, wanted, context,
                                  .places =
                                      xcalloc(stack_end(query->store), sizeof(struct stack_place)),
                                  .uses = xcalloc(location_end(query->store), 1)};
    gathering.places[0].is_known = true;
    vector_push(&gathering.nodes, (struct node){0});
    return gathering;
}

static void gathering_free(struct gathering *gathering)
{
    vector_free(&gathering->nodes);
    vector_free(&gathering->path);
    free(gathering->places);
    free(gathering->uses);
}

static enum location_use use_of(const struct gathering *gathering, location_id location)
{
    AUTO(vector_free) struct frames frames = {0};
    if (gathering->query->options.hide) {
        query_location_frames(gathering->query, location, &frames);
        if (!frames.count)
            return LOCATION_HIDDEN;
    }
    return !gathering->wanted || gathering->wanted(gathering->context, location) ? LOCATION_WANTED
                                                                                 : LOCATION_PASSED;
}

static void place_stack(struct gathering *gathering, stack_id stack)
{
    const struct stack *stacks = stack_at(gathering->query->store, 0);
    for (; !gathering->places[stack].is_known; stack = stacks[stack].caller)
        vector_push(&gathering->path, stack);
    struct stack_place place = gathering->places[stack];
    while (gathering->path.count) {
        stack = gathering->path.items[--gathering->path.count];
        location_id location = stacks[stack].location;
        uint8_t *use = &gathering->uses[location];
        *use = *use ?: use_of(gathering, location);
        if (*use == LOCATION_WANTED) {
            vector_push(&gathering->nodes,
                        (struct node){.caller = place.node, .location = location});
            place = (struct stack_place){gathering->nodes.count - 1, .is_known = true};
        }
        place.is_below |= *use == LOCATION_PASSED;
        gathering->places[stack] = place;
    }
}

static inline void gather(struct gathering *gathering, stack_id stack, const struct amount *amount)
{
    if (!gathering->places[stack].is_known)
        place_stack(gathering, stack);
    struct stack_place place = gathering->places[stack];
    struct node *node = &gathering->nodes.items[place.node];
    amount_add(place.is_below ? &node->total : &node->self, *amount);
}

/* Returns the root's total. */
static struct amount arrange(struct nodes *nodes, struct stack_sums *sums)
{
    for (size_t i = nodes->count - 1; i > 0; i--) {
        struct node *node = &nodes->items[i], *caller = &nodes->items[node->caller];
        amount_add(&node->total, node->self);
        amount_add(&caller->total, node->total);
        caller->size += ++node->size;
    }
    vector_reserve(sums, nodes->count);
    sums->count = nodes->count - 1;
    for (size_t i = 1; i < nodes->count; i++) {
        struct node *node = &nodes->items[i], *caller = &nodes->items[node->caller];
        uint32_t place = caller->next_place;
        caller->next_place += node->size;
        node->next_place = place + 1;
        sums->items[place] =
            (struct stack_sum){node->location, node->self, node->total, place + node->size};
    }
    amount_add(&nodes->items[0].total, nodes->items[0].self);
    return nodes->items[0].total;
}

void stack_sums_build(struct stack_sums *sums, const struct query *query,
                      const struct stack_histogram *histogram, location_test *wanted, void *context)
{
    if (!histogram->entries.count)
        return;
    AUTO(gathering_free) struct gathering gathering = gathering_new(query, wanted, context);
    vector_for_each (entry, &histogram->entries)
        gather(&gathering, entry->stack, &entry->amount);
    arrange(&gathering.nodes, sums);
}

struct amount query_stack_sums(const struct query *query, const struct query_metric *metric,
                               location_test *wanted, void *context, struct stack_sums *sums)
{
    AUTO(gathering_free) struct gathering gathering = gathering_new(query, wanted, context);
    query_for_each (each, query, metric)
        gather(&gathering, each->stack, &each->amount);
    return arrange(&gathering.nodes, sums);
}
