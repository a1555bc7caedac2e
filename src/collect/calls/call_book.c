#include "collect/calls/call_book.h"

#include "base/system/progress.h"
#include "collect/calls/callers.h"
#include "collect/calls/inlined.h"
#include "process/naming/sites.h"
#include "store/tables/calls/edge.h"

static site_id site_of_address(const struct call_book *book, module_id module, uint64_t address)
{
    progress_show("Naming counted functions");
    struct symbolizer *symbolizer = modules_symbolizer(book->modules, module);
    return site_of_place(book->store, module, symbolizer_place(symbolizer, address));
}

function_id call_book_function(const struct call_book *book, module_id module, uint64_t address)
{
    const struct site *site = site_at(book->store, site_of_address(book, module, address));
    while (site->inlined_at)
        site = site_at(book->store, site->inlined_at);
    return site->function;
}

void call_book_add(struct call_book *book, thread_id thread, location_id caller, module_id module,
                   uint64_t callee, uint64_t count)
{
    struct map_entry *known =
        string_map_insert(&book->function_of_address, NUMBERS_KEY(module, callee));
    if (!known->value) {
        vector_push(&book->functions, (struct booked_function){module, .address = callee});
        known->value = book->functions.count;
    }
    uint32_t index = (uint32_t)known->value - 1;
    struct location location = *location_at(book->store, caller);
    struct elf_module *elf = modules_elf(book->modules, module);
    if (location.module == module && caller_is_own_head(elf, location.address, callee))
        return;
    map_insert(&book->by_caller, map_key_pair(caller, index))->value += count;
    map_insert(&book->by_thread, map_key_pair(thread, index))->value += count;
}

void call_book_free(struct call_book *book)
{
    vector_free(&book->functions);
    string_map_free(&book->function_of_address);
    map_free(&book->by_caller);
    map_free(&book->by_thread);
}

/* The call's own location, that of the jump that the call led to, or 0. */
static location_id settle_caller(const struct call_book *book, location_id caller,
                                 const struct booked_function *callee)
{
    struct location location = *location_at(book->store, caller);
    struct elf_module *elf = modules_elf(book->modules, location.module);
    if (!elf || !location.is_call)
        return location.module ? caller : 0;
    uint64_t address = caller_settle(
        (struct code_place){elf, location.address},
        (struct code_place){modules_elf(book->modules, callee->module), callee->address});
    if (!address || address == location.address)
        return address ? caller : 0;
    site_id site = site_of_address(book, location.module, address);
    return location_intern(book->store, &(struct location){address, location.module, .site = site});
}

static void name_function(const struct call_book *book, struct booked_function *booked)
{
    struct store *store = book->store;
    function_id id = call_book_function(book, booked->module, booked->address);
    const struct function *function = function_at(store, id);
    site_id site = site_intern(store, &(struct site){id, function->file, .line = function->line});
    booked->location =
        location_intern(store, &(struct location){booked->address, booked->module, .site = site});
    inlined_list(store, book->run, book->modules, booked->module, booked->address);
}

void call_book_write(struct call_book *book)
{
    struct store *store = book->store;
    metric_id calls = metric_named(store, METRIC_CALLS, UNIT_COUNT,
                                   book->is_inexact ? QUALITY_ESTIMATED : QUALITY_EXACT);
    vector_for_each (booked, &book->functions)
        name_function(book, booked);
    map_for_each (entry, &book->by_caller) {
        const struct booked_function *callee = &book->functions.items[(uint32_t)entry->key];
        location_id caller = settle_caller(book, (location_id)(entry->key >> 32), callee);
        edge_add(store,
                 &(struct edge){book->run, caller, location_outer_function(store, callee->location),
                                calls, entry->value});
    }
    stack_id root = stack_push(store, 0, location_of_marker(store, MARKER_TRUNCATED));
    map_for_each (entry, &book->by_thread) {
        location_id callee = book->functions.items[(uint32_t)entry->key].location;
        sample_add(store, &(struct sample){.weight = entry->value,
                                           .thread = (thread_id)(entry->key >> 32),
                                           .stack = stack_push(store, root, callee),
                                           .measure = measure_of_metric(store, calls)});
    }
}
