#include "collect/calls/call_counts.h"

#include "base/system/progress.h"
#include "collect/calls/callers.h"
#include "collect/calls/inlined.h"
#include "process/naming/sites.h"
#include "store/tables/calls/edge.h"

static site_id site_of_address(const struct call_counts *totals, module_id module, uint64_t address)
{
    progress_show("Naming counted functions");
    struct symbolizer *symbolizer = modules_symbolizer(totals->modules, module);
    return site_of_place(totals->store, module, symbolizer_place(symbolizer, address));
}

function_id call_counts_function(const struct call_counts *totals, module_id module,
                                 uint64_t address)
{
    return site_outer_function(totals->store, site_of_address(totals, module, address));
}

void call_counts_add(struct call_counts *totals, thread_id thread, location_id caller,
                     module_id module, uint64_t callee, uint64_t count)
{
    struct map_entry *known =
        string_map_insert(&totals->function_of_address, NUMBERS_KEY(module, callee));
    if (!known->value) {
        vector_push(&totals->functions, (struct counted_callee){module, .address = callee});
        known->value = totals->functions.count;
    }
    uint32_t index = (uint32_t)known->value - 1;
    struct location location = *location_at(totals->store, caller);
    struct elf_module *elf = modules_elf(totals->modules, module);
    if (location.module == module && caller_is_own_head(elf, location.address, callee))
        return;
    map_insert(&totals->by_caller, map_key_pair(caller, index))->value += count;
    map_insert(&totals->by_thread, map_key_pair(thread, index))->value += count;
}

void call_counts_free(struct call_counts *totals)
{
    vector_free(&totals->functions);
    string_map_free(&totals->function_of_address);
    map_free(&totals->by_caller);
    map_free(&totals->by_thread);
}

/* The call's own location, that of the jump that the call led to, or 0. */
static location_id settle_caller(const struct call_counts *totals, location_id caller,
                                 const struct counted_callee *callee)
{
    struct location location = *location_at(totals->store, caller);
    struct elf_module *elf = modules_elf(totals->modules, location.module);
    if (!elf || !location.is_call)
        return location.module ? caller : 0;
    uint64_t address = caller_settle(
        (struct code_place){elf, location.address},
        (struct code_place){modules_elf(totals->modules, callee->module), callee->address});
    if (!address || address == location.address)
        return address ? caller : 0;
    site_id site = site_of_address(totals, location.module, address);
    return location_intern(totals->store,
                           &(struct location){address, location.module, .site = site});
}

static void name_function(const struct call_counts *totals, struct counted_callee *counted)
{
    struct store *store = totals->store;
    function_id id = call_counts_function(totals, counted->module, counted->address);
    const struct function *function = function_at(store, id);
    site_id site = site_intern(store, &(struct site){id, function->file, .line = function->line});
    counted->location =
        location_intern(store, &(struct location){counted->address, counted->module, .site = site});
    inlined_list(store, totals->run, totals->modules, counted->module, counted->address);
}

void call_counts_write(struct call_counts *totals)
{
    struct store *store = totals->store;
    metric_id calls = metric_named(store, METRIC_CALLS, UNIT_COUNT,
                                   totals->is_inexact ? QUALITY_ESTIMATED : QUALITY_EXACT);
    vector_for_each (counted, &totals->functions)
        name_function(totals, counted);
    map_for_each (entry, &totals->by_caller) {
        const struct counted_callee *callee = &totals->functions.items[(uint32_t)entry->key];
        location_id caller = settle_caller(totals, (location_id)(entry->key >> 32), callee);
        edge_add(store, &(struct edge){totals->run, caller,
                                       location_outer_function(store, callee->location), calls,
                                       entry->value});
    }
    stack_id root = stack_push_marker(store, 0, MARKER_TRUNCATED);
    map_for_each (entry, &totals->by_thread) {
        location_id callee = totals->functions.items[(uint32_t)entry->key].location;
        sample_add(store, &(struct sample){.weight = entry->value,
                                           .thread = (thread_id)(entry->key >> 32),
                                           .stack = stack_push(store, root, callee),
                                           .measure = measure_of_metric(store, calls)});
    }
}
