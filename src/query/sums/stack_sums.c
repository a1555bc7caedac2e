#include "query/sums/stack_sums.h"

#include "query/memo.h"
#include "query/sums/whole_tree.h"

enum {
    SELF,
    TOTAL
};

/* Node 0 is the root. A caller's index is always the smaller. */
struct node {
    uint32_t caller, size, next_place;
    location_id location;
    struct amount amounts[2];
};

struct nodes VECTOR(struct node);

enum location_use {
    LOCATION_NEW,
    LOCATION_HIDDEN,
    LOCATION_PASSED,
    LOCATION_WANTED,
};

struct gathering {
    const struct query *query;
    location_test *wanted;
    void *context;
    struct nodes nodes;
    /* By stack: twice its innermost node, and one more if it goes on below that. */
    uint32_t *places;
};

static void gathering_free(struct gathering *gathering)
{
    vector_free(&gathering->nodes);
    free(gathering->places);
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

/* Those that are `reached`, or all if that is NULL. */
static void place_stacks(struct gathering *gathering, const bool *reached)
{
    const struct store *store = gathering->query->store;
    const struct stack *stacks = stack_at(store, 0);
    uint32_t *places = gathering->places = xcalloc(stack_end(store), sizeof *places);
    AUTO_FREE uint8_t *uses = xcalloc(location_end(store), sizeof *uses);
    vector_push(&gathering->nodes, (struct node){0});
    for (stack_id id = 1, end = stack_end(store); id < end; id++) {
        if (reached && !reached[id])
            continue;
        location_id location = stacks[id].location;
        if (!uses[location])
            uses[location] = use_of(gathering, location);
        places[id] = places[stacks[id].caller] | (uses[location] == LOCATION_PASSED);
        if (uses[location] == LOCATION_WANTED) {
            vector_push(&gathering->nodes,
                        (struct node){.caller = places[id] / 2, .location = location});
            places[id] = 2 * ((uint32_t)gathering->nodes.count - 1);
        }
    }
}

static inline void gather(struct gathering *gathering, stack_id stack, const struct amount *amount)
{
    uint32_t place = gathering->places[stack];
    amount_add(&gathering->nodes.items[place / 2].amounts[place % 2], *amount);
}

/* Returns the root's total. */
static struct amount arrange(struct nodes *nodes, struct stack_sums *sums)
{
    for (size_t i = nodes->count - 1; i > 0; i--) {
        struct node *node = &nodes->items[i], *caller = &nodes->items[node->caller];
        amount_add(&node->amounts[TOTAL], node->amounts[SELF]);
        amount_add(&caller->amounts[TOTAL], node->amounts[TOTAL]);
        node->size += node->size || node->amounts[TOTAL].weight > 0;
        caller->size += node->size;
    }
    struct node *root = nodes->items;
    vector_reserve(sums, root->size);
    sums->count = root->size;
    for (size_t i = 1; i < nodes->count; i++) {
        struct node *node = &nodes->items[i], *caller = &nodes->items[node->caller];
        if (!node->size)
            continue;
        uint32_t place = caller->next_place;
        caller->next_place += node->size;
        node->next_place = place + 1;
        sums->items[place] = (struct stack_sum){node->location, node->amounts[SELF],
                                                node->amounts[TOTAL], place + node->size};
    }
    amount_add(&root->amounts[TOTAL], root->amounts[SELF]);
    return root->amounts[TOTAL];
}

void stack_sums_build(struct stack_sums *sums, const struct query *query,
                      const struct stack_histogram *histogram, location_test *wanted, void *context)
{
    if (!histogram->entries.count)
        return;
    AUTO_FREE bool *reached = xcalloc(stack_end(query->store), sizeof *reached);
    vector_for_each (entry, &histogram->entries)
        reached[entry->stack] = true;
    for (stack_id id = stack_end(query->store) - 1; id; id--)
        reached[stack_at(query->store, id)->caller] |= reached[id];
    AUTO(gathering_free) struct gathering gathering = {query, wanted, .context = context};
    place_stacks(&gathering, reached);
    vector_for_each (entry, &histogram->entries)
        gather(&gathering, entry->stack, &entry->amount);
    arrange(&gathering.nodes, sums);
}

struct function_search {
    const struct store *store;
    function_id function;
};

static bool holds_function(void *context, location_id location)
{
    const struct function_search *search = context;
    site_id site = location_at(search->store, location)->site;
    while (site && site_at(search->store, site)->function != search->function)
        site = site_at(search->store, site)->inlined_at;
    return site;
}

static void release(void *gathering)
{
    gathering_free(gathering);
    free(gathering);
}

static inline void gather_sample(void *gathering, struct visited_sample sample)
{
    gather(gathering, sample.stack, &sample.amount);
}

struct amount query_stack_sums(const struct query *query, const struct query_metric *metric,
                               function_id only, struct stack_sums *sums)
{
    struct function_search search = {query->store, only};
    AUTO(gathering_free)
    struct gathering own = {query, only ? holds_function : NULL, .context = &search};
    /* The places of one function's stacks are the same under any filter. */
    AUTO_FREE char *key = xformat("%u", only);
    void **last =
        only && !query->options.hide ? memo_last(query->store, "places", key, release) : NULL;
    if (!last || !*last)
        place_stacks(&own, NULL);
    if (last && !*last) {
        *last = xmemdup(&own, sizeof own);
        own = (struct gathering){0};
    }
    struct gathering *gathering = last ? *last : &own;
    vector_for_each (node, &gathering->nodes)
        *node = (struct node){.caller = node->caller, .location = node->location};
    query_visit(query, metric, query_sample_order(query, metric), gather_sample, gathering);
    return arrange(&gathering->nodes, sums);
}
