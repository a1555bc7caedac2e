#include "collect/code/kept_code.h"

#include "code/module_code.h"
#include "collect/code/kept_source.h"
#include "process/naming/sites.h"
#include "store/tables/code/code_jump.h"
#include "store/tables/code/code_label.h"
#include "store/tables/code/code_line.h"
#include "store/tables/code/code_range.h"

/* A routine's heat is its own share, and a part of that of its callees. */
#define CALLEES_WEIGHT 0.125
#define LEAST_HEAT 0.002
#define HEAT_PAST_BUDGET 0.05

enum {
    LARGEST_ROUTINE = 512 << 10
};

struct hot_location {
    location_id location;
    double heat;
};

struct hot_locations VECTOR(struct hot_location);

struct keeper {
    struct store *store;
    struct modules *modules;
    struct site_writer sites;
    struct wanted_source source;
};

void stack_heat_add(struct stack_heat *heat, stack_id stack, double amount)
{
    if (stack < heat->first)
        return;
    while (heat->by_stack.count <= stack - heat->first)
        vector_push(&heat->by_stack, 0);
    heat->by_stack.items[stack - heat->first] += amount;
    heat->whole += amount;
}

void stack_heat_settle(struct stack_heat *heat, const struct store *store)
{
    size_t count = heat->by_stack.count ? stack_end(store) - heat->first : 0;
    AUTO_FREE double *of_callees = xcalloc(count, sizeof *of_callees);
    while (heat->by_location.count < location_end(store))
        vector_push(&heat->by_location, 0);
    for (row_id rank = table_count(store, &stack_schema); count && rank-- > heat->first;) {
        size_t i = table_id(store, &stack_schema, rank) - heat->first;
        const struct stack *stack = stack_at(store, heat->first + (stack_id)i);
        double own = i < heat->by_stack.count ? heat->by_stack.items[i] : 0;
        heat->by_location.items[stack->location] += own + CALLEES_WEIGHT * of_callees[i];
        if (stack->caller >= heat->first)
            of_callees[stack->caller - heat->first] += of_callees[i] + own;
    }
    heat->by_stack.count = 0;
    heat->first = stack_end(store);
}

void stack_heat_forget(struct stack_heat *heat, const struct live_rows *live)
{
    double all = 0, kept = 0;
    size_t end = 0;
    for (location_id id = 0; id < heat->by_location.count; id++) {
        all += heat->by_location.items[id];
        if (live_rows_has(live, &location_schema, id))
            end = id + 1;
        else
            heat->by_location.items[id] = 0;
        kept += heat->by_location.items[id];
    }
    heat->by_location.count = end;
    heat->whole *= all > 0 ? kept / all : 0;
    heat->first = 0;
}

void stack_heat_free(struct stack_heat *heat)
{
    vector_free(&heat->by_stack);
    vector_free(&heat->by_location);
}

static int hottest_first(const void *left, const void *right)
{
    const struct hot_location *a = left, *b = right;
    return a->heat != b->heat ? COMPARE(b->heat, a->heat) : COMPARE(a->location, b->location);
}

static void rank_routines(const struct keeper *keeper, const struct stack_heat *heat,
                          struct hot_locations *candidates)
{
    AUTO(map_free) struct map place_of_routine = {0};
    for (location_id id = 1; id < heat->by_location.count; id++) {
        const struct location *location = location_at(keeper->store, id);
        struct elf_module *elf = modules_elf(keeper->modules, location->module);
        struct elf_symbol symbol;
        if (heat->by_location.items[id] <= 0 || !elf ||
            !elf_function_at(elf, location->address, &symbol))
            continue;
        struct map_entry *place = map_insert(
            &place_of_routine, map_key_pair(location->module, (uint32_t)symbol.range.start));
        if (!place->value) {
            vector_push(candidates, (struct hot_location){.location = id});
            place->value = candidates->count;
        }
        candidates->items[place->value - 1].heat += heat->by_location.items[id];
    }
    vector_sort(candidates, hottest_first);
}

static void keep_jumps(struct store *store, module_id module, const struct routine *routine)
{
    vector_for_each (jump, &routine->jumps) {
        AUTO(buffer_free) struct buffer steps = {0};
        uint64_t before = 0;
        vector_for_each (target, &jump->targets) {
            buffer_append_uleb(&steps, *target - before);
            before = *target;
        }
        text_id targets = steps.size ? text_intern_bytes(store, steps.data, steps.size) : 0;
        code_jump_intern(store, &(struct code_jump){module, targets, jump->address});
    }
}

static void keep_names(struct keeper *keeper, module_id module, struct module_code *code,
                       const struct routine *routine)
{
    struct store *store = keeper->store;
    site_id before = 0;
    for (uint32_t at = 0; at < routine->instructions.count; at++) {
        const struct instruction *instruction = &routine->instructions.items[at];
        const struct source_place *place = symbolizer_place(code->symbolizer, instruction->address);
        site_id site = site_of_frames(&keeper->sites, module, place->frames.items,
                                      place->frames.count, place->function_start);
        if (site != before || !routine_adjoins(routine, at)) {
            code_line_intern(store, &(struct code_line){module, site, instruction->address});
            wanted_source_add(&keeper->source, store, module, site);
        }
        before = site;
        uint64_t named = instruction->target ? instruction->target : instruction->reference;
        bool is_local = instruction->flow != FLOW_CALL && routine_find(routine, named) != NO_INDEX;
        AUTO_FREE char *label = named && !is_local ? module_code_label(code, named) : NULL;
        if (label)
            code_label_intern(store,
                              &(struct code_label){module, text_intern(store, label), named});
    }
}

/* Returns the bytes of code that were kept. */
static size_t keep_routine(struct keeper *keeper, location_id id, size_t room)
{
    struct store *store = keeper->store;
    struct location location = *location_at(store, id);
    AUTO(module_code_free)
    struct module_code code = {modules_elf(keeper->modules, location.module),
                               .symbolizer = modules_symbolizer(keeper->modules, location.module)};
    AUTO(vector_free) struct address_ranges ranges = {0};
    symbolizer_function_ranges(code.symbolizer, location.address, &ranges);
    size_t size = 0;
    vector_for_each (range, &ranges)
        size += range->end - range->start;
    if (size > LESSER(room, LARGEST_ROUTINE) || elf_module_changed(code.elf))
        return 0;
    AUTO_ERROR struct error *error = decoder_prepare(elf_module_machine(code.elf));
    AUTO(routine_free) struct routine routine = {0};
    if (error || !module_code_read(&code, location.address, &routine))
        return 0;
    function_id function = location_outer_function(store, id);
    vector_for_each (part, &routine.parts)
        code_range_intern(
            store, &(struct code_range){location.module, function, routine.entry, part->address,
                                        text_intern_bytes(store, part->bytes, part->size)});
    keep_jumps(store, location.module, &routine);
    keep_names(keeper, location.module, &code, &routine);
    return size;
}

static void want_hot_scripts(struct keeper *keeper, const struct stack_heat *heat)
{
    const struct store *store = keeper->store;
    AUTO_FREE double *of_function = xcalloc(function_end(store), sizeof *of_function);
    for (location_id id = 1; id < heat->by_location.count; id++)
        of_function[location_outer_function(store, id)] += heat->by_location.items[id];
    for (location_id id = 1; id < heat->by_location.count; id++) {
        const struct location *location = location_at(store, id);
        if (module_at(store, location->module)->kind == MODULE_SCRIPT &&
            of_function[location_outer_function(store, id)] >= LEAST_HEAT * heat->whole)
            wanted_source_add(&keeper->source, store, location->module, location->site);
    }
}

static void want_hot_lines(struct keeper *keeper, struct stack_heat *heat)
{
    stack_heat_settle(heat, keeper->store);
    for (location_id id = 1; heat->whole > 0 && id < heat->by_location.count; id++) {
        const struct location *location = location_at(keeper->store, id);
        if (heat->by_location.items[id] >= LEAST_HEAT * heat->whole && location->module)
            wanted_source_add(&keeper->source, keeper->store, location->module, location->site);
    }
}

void keep_hot_code(struct store *store, struct modules *modules, struct stack_heat *heat,
                   struct stack_heat *heap, size_t budget, bool with_source)
{
    struct keeper keeper = {store, modules, .sites = {.store = store}};
    AUTO(vector_free) struct hot_locations candidates = {0};
    stack_heat_settle(heat, store);
    rank_routines(&keeper, heat, &candidates);
    vector_for_each (candidate, &candidates) {
        if (candidate->heat < LEAST_HEAT * heat->whole)
            break;
        size_t room = candidate->heat >= HEAT_PAST_BUDGET * heat->whole ? SIZE_MAX : budget;
        size_t size = keep_routine(&keeper, candidate->location, room);
        budget -= LESSER(budget, size);
    }
    want_hot_scripts(&keeper, heat);
    for (size_t i = 0; heap && i < HEAP_HEATS; i++)
        want_hot_lines(&keeper, &heap[i]);
    wanted_source_keep(&keeper.source, store, modules, with_source);
    wanted_source_free(&keeper.source);
    site_writer_free(&keeper.sites);
}
