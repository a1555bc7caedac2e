#include "store/profile/calls.h"

#include "base/string_map.h"
#include "store/rows.h"
#include "store/tables/calls/edge.h"
#include "store/tables/folded_function.h"

#define AMBIGUOUS UINT64_MAX

struct folded_index {
    struct map site_of_callee; /* by the function that stands for all, and a callee's text */
    struct string_map site_of_address; /* by one of the functions, and an address */
};

static struct string_key address_key(function_id function, uint64_t address)
{
    return NUMBERS_KEY(function, address);
}

static void index_folded(const struct store *store, struct folded_index *index)
{
    table_for_each (row, folded_function, store) {
        function_id id = site_outer_function(store, row->site);
        const struct function *function = function_at(store, id);
        struct map_entry *entry =
            row->address
                ? string_map_insert(&index->site_of_address, address_key(id, row->address))
                : map_insert(&index->site_of_callee,
                             map_key_pair(row->any, function->signature ?: function->name));
        entry->value = entry->value && entry->value != row->site ? AMBIGUOUS : row->site;
    }
}

/* A site in the one of the folded functions that a location calls, or 0. */
static site_id called_site(const struct store *store, const struct folded_index *index,
                           location_id caller, function_id any)
{
    text_id callee = location_at(store, caller)->callee;
    uint64_t site = callee ? map_value(&index->site_of_callee, map_key_pair(any, callee)) : 0;
    return site == AMBIGUOUS ? 0 : (site_id)site;
}

static void unfold_frame(struct store *store, const struct folded_index *index, stack_id id)
{
    struct stack stack = *stack_at(store, id);
    struct location location = *location_at(store, stack.location);
    site_id site = called_site(store, index, stack_at(store, stack.caller)->location,
                               site_at(store, location.site)->function);
    if (!site)
        return;
    uint64_t with_line = string_map_value(
        &index->site_of_address, address_key(site_at(store, site)->function, location.address));
    location.site = with_line && with_line != AMBIGUOUS ? (site_id)with_line : site;
    location_id unfolded = location_intern(store, &location);
    stack_edit(store, id)->location = unfolded;
}

static void skip_own_head(struct store *store, stack_id id)
{
    const struct stack *stack = stack_at(store, id), *caller = stack_at(store, stack->caller);
    if (location_at(store, caller->location)->calls_own_part &&
        location_outer_function(store, caller->location) ==
            location_outer_function(store, stack->location))
        stack_edit(store, id)->caller = caller->caller;
}

void settle_calls(struct store *store)
{
    struct folded_index index = {0};
    index_folded(store, &index);
    for (stack_id id = 1; id < stack_end(store); id++) {
        if (index.site_of_callee.count)
            unfold_frame(store, &index, id);
        skip_own_head(store, id);
    }
    for (edge_id id = 1; index.site_of_callee.count && id < edge_end(store); id++) {
        site_id site =
            called_site(store, &index, edge_at(store, id)->caller, edge_at(store, id)->callee);
        if (site)
            edge_edit(store, id)->callee = site_at(store, site)->function;
    }
    map_free(&index.site_of_callee);
    string_map_free(&index.site_of_address);
}

bool function_is_folded(const struct store *store, function_id function)
{
    table_for_each (row, folded_function, store)
        if (row->any == function || site_outer_function(store, row->site) == function)
            return true;
    return false;
}

function_id function_or_its_folding(const struct store *store, function_id function)
{
    table_for_each (row, folded_function, store)
        if (site_at(store, row->site)->function == function && !row->address)
            return row->any;
    return function;
}
