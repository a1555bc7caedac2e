/* The code of the functions that matter: their listings, and their loops. */
#include "analysis/code/listing/listing_json.h"

enum {
    /* For each metric, by their own cost and again with their callees'. */
    HOT_FUNCTIONS = 60,
    /* Past this many lines and instructions, no further listing is added. */
    MOST_LISTED_ROWS = 80000,
};

struct hot_function {
    function_id function;
    size_t rank; /* its best */
    struct location_ids locations;
};

struct hot_functions {
    struct VECTOR(struct hot_function) list;
    struct map index; /* plus one */
};

static void hot_functions_free(struct hot_functions *hot)
{
    vector_for_each (each, &hot->list)
        vector_free(&each->locations);
    vector_free(&hot->list);
    map_free(&hot->index);
}

static void choose(struct hot_functions *hot, function_id function, size_t rank)
{
    struct map_entry *entry = map_insert(&hot->index, function);
    if (!entry->value) {
        vector_push(&hot->list, (struct hot_function){.function = function, .rank = rank});
        entry->value = hot->list.count;
    }
    struct hot_function *chosen = &hot->list.items[entry->value - 1];
    chosen->rank = LESSER(chosen->rank, rank);
}

static int by_self(const void *first, const void *second)
{
    const struct group *a = first, *b = second;
    return COMPARE(b->self.weight, a->self.weight);
}

static int by_total(const void *first, const void *second)
{
    const struct group *a = first, *b = second;
    return COMPARE(b->total.weight, a->total.weight);
}

static int by_rank(const void *first, const void *second)
{
    const struct hot_function *a = first, *b = second;
    return COMPARE(a->rank, b->rank);
}

static void choose_by_metric(struct hot_functions *hot, const struct query *query, metric_id metric)
{
    AUTO(call_tree_free) struct call_tree tree = {0};
    query_tree(query, &(struct query_metric){.stored = {metric}}, frame_key_function, NULL, &tree);
    size_t count = LESSER(tree.groups.count, HOT_FUNCTIONS);
    vector_sort(&tree.groups, by_self);
    for (size_t i = 0; i < count && tree.groups.items[i].self.weight > 0; i++)
        choose(hot, tree.groups.items[i].frame.function, i);
    vector_sort(&tree.groups, by_total);
    for (size_t i = 0; i < count; i++)
        choose(hot, tree.groups.items[i].frame.function, 2 * i);
}

/* Gives each hot function the page's locations that lie in it, or in what was inlined into it. */
static void gather_locations(const struct payload *payload, struct hot_functions *hot,
                             struct location_ids *all)
{
    const struct store *store = payload->store;
    AUTO_FREE bool *seen = xcalloc(location_end(store), sizeof *seen);
    for (stack_id stack = 1; stack < stack_end(store); stack++)
        seen[stack_at(store, stack)->location] |= payload->row_of_stack[stack] != 0;
    for (location_id location = 1; location < location_end(store); location++) {
        site_id site = seen[location] ? location_at(store, location)->site : 0;
        for (; site; site = site_at(store, site)->inlined_at) {
            uint64_t index = map_value(&hot->index, site_at(store, site)->function);
            struct location_ids *own = index ? &hot->list.items[index - 1].locations : NULL;
            if (own && (!own->count || *vector_last(own) != location))
                vector_push(own, location);
            if (own && (!all->count || *vector_last(all) != location))
                vector_push(all, location);
        }
    }
}

/* A loop is shown under the function whose source has it, where the query shows that function. */
static function_id loop_owner(const struct payload *payload, const struct loop_info *loop,
                              location_id inside)
{
    AUTO(vector_free) struct frames frames = {0};
    query_location_frames(payload->query, inside, &frames);
    vector_for_each (frame, &frames)
        if (loop->written_in &&
            strcmp(function_name(payload->store, frame->function), loop->written_in) == 0)
            return frame->function;
    return loop->function;
}

static void add_loops(struct payload *payload, struct code_index *index,
                      const struct location_ids *locations)
{
    struct packed_table table = {"loopPlaces",
                                 .columns = {PACKED("location", PACK_DELTA), PACKED("loop", 0)}};
    json_t *loops = payload_set(payload, "loops", json_array());
    vector_for_each (location, locations)
        for (loop_id id = loop_at(index, *location); id; id = loop_get(index, id)->parent) {
            packed_row(&table, *location, id);
            while (json_array_size(loops) <= id)
                json_array_append_new(loops, json_null());
            if (!json_is_null(json_array_get(loops, id)))
                continue;
            const struct loop_info *loop = loop_get(index, id);
            json_array_set_new(loops, id,
                               json_pack("{so si si so si si so}", "address",
                                         json_sprintf("%llx", (unsigned long long)loop->address),
                                         "function", loop_owner(payload, loop, *location), "parent",
                                         loop->parent, "file", json_of_text(loop->file), "line",
                                         loop->line, "vectorBits", loop->vector_bits, "trips",
                                         json_of_number(loop->trips)));
        }
    payload_add_table(payload, &table);
}

static struct error *add(struct payload *payload)
{
    const struct store *store = payload->store;
    AUTO(hot_functions_free) struct hot_functions hot = {0};
    vector_for_each (function, &payload->wanted_listings)
        choose(&hot, *function, 0);
    for (metric_id metric = 1; metric < metric_end(store); metric++)
        choose_by_metric(&hot, payload->query, metric);
    AUTO(vector_free) struct location_ids locations = {0};
    gather_locations(payload, &hot, &locations);

    AUTO(auto_code_index) struct code_index *index = code_index_new(payload->query);
    add_loops(payload, index, &locations);

    json_t *listings = payload_set(payload, "listings", json_array());
    size_t rows = 0;
    vector_sort(&hot.list, by_rank);
    vector_for_each (each, &hot.list) {
        bool is_code = function_at(store, each->function)->kind != FUNCTION_MARKER;
        json_t *listing = is_code && rows < MOST_LISTED_ROWS
                              ? listing_json(payload, index, each->function, &each->locations)
                              : NULL;
        if (!listing)
            continue;
        rows += json_array_size(json_object_get(listing, "lines")) +
                json_array_size(json_object_get(listing, "instructions"));
        json_array_append_new(listings, listing);
    }
    return NULL;
}

const struct page_part page_code = {.order = 90, .add = add};
