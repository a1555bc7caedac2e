#include "analysis/code/code_file.h"
#include "analysis/code/listing/source_lines.h"
#include "base/cursor.h"
#include "base/search.h"
#include "store/tables/code/code_jump.h"
#include "store/tables/code/code_label.h"
#include "store/tables/code/code_range.h"

struct known_module *known_module(struct code_index *index, module_id module)
{
    struct map_entry *entry = map_insert(&index->modules, module);
    if (!entry->pointer) {
        struct known_module *known = entry->pointer = xcalloc(1, sizeof *known);
        known->row = module;
        known->machine = (enum machine)module_at(index->query->store, module)->machine;
    }
    return entry->pointer;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct kept_range *a = left, *b = right;
    return COMPARE(a->range.start, b->range.start);
}

static int compare_lines(const void *left, const void *right)
{
    const struct code_line *a = left, *b = right;
    return COMPARE(a->address, b->address);
}

struct code_index *code_index_new(const struct query *query)
{
    const struct store *store = query->store;
    struct code_index *index = xcalloc(1, sizeof *index);
    index->query = query;
    index->scratch = store_new();
    table_for_each (row, code_range, store)
        vector_push(&known_module(index, row->module)->ranges,
                    (struct kept_range){{row->address, row->address + text_size(store, row->bytes)},
                                        (const uint8_t *)text_at(store, row->bytes),
                                        row->entry,
                                        row->function});
    table_for_each (row, code_line, store)
        vector_push(&known_module(index, row->module)->lines, *row);
    table_for_each (row, code_jump, store)
        map_insert(&known_module(index, row->module)->jumps, row->address)->value = row->targets;
    table_for_each (row, code_label, store)
        map_insert(&known_module(index, row->module)->labels, row->address)->value = row->name;
    map_for_each (entry, &index->modules) {
        struct known_module *module = entry->pointer;
        vector_sort(&module->ranges, compare_ranges);
        vector_sort(&module->lines, compare_lines);
    }
    return index;
}

static void free_module(struct known_module *module)
{
    map_for_each (entry, &module->routines) {
        struct known_routine *known = entry->pointer;
        routine_free(&known->routine);
        flow_graph_free(&known->graph);
        free(known->sites);
        free(known);
    }
    code_file_close(module);
    struct map *maps[] = {&module->jumps, &module->labels, &module->routines, &module->executed,
                          &module->taken_from};
    for (size_t i = 0; i < LENGTH(maps); i++)
        map_free(maps[i]);
    string_map_free(&module->taken);
    vector_free(&module->ranges);
    vector_free(&module->lines);
    free(module);
}

static void free_sums(struct metric_sums *sums)
{
    map_for_each (entry, &sums->of_function) {
        vector_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&sums->of_function);
    vector_free(&sums->sums);
    free(sums);
}

void code_index_free(struct code_index *index)
{
    if (!index)
        return;
    map_for_each (entry, &index->modules)
        free_module(entry->pointer);
    string_map_for_each (entry, &index->sources)
        source_lines_free(entry->pointer);
    vector_for_each (loop, &index->loops)
        free(*loop);
    vector_for_each (sums, &index->metrics)
        free_sums(*sums);
    map_free(&index->modules);
    string_map_free(&index->sources);
    map_free(&index->routine_of_location);
    vector_free(&index->loops);
    vector_free(&index->metrics);
    strings_free(&index->warnings);
    store_free(index->scratch);
    free(index);
}

void auto_code_index(struct code_index **index)
{
    code_index_free(*index);
}

const struct strings *code_index_warnings(const struct code_index *index)
{
    return &index->warnings;
}

struct known_routine *known_routine_adopt(struct known_module *module, struct known_routine *known)
{
    known->home = module;
    known->module = module->row;
    flow_graph_build(&known->graph, &known->routine);
    return map_insert(&module->routines, known->routine.entry)->pointer =
               xmemdup(known, sizeof *known);
}

static void read_kept_jumps(const struct store *store, const struct known_module *module,
                            struct routine *routine)
{
    vector_for_each (instruction, &routine->instructions) {
        const struct map_entry *kept = map_find(&module->jumps, instruction->address);
        if (!kept)
            continue;
        struct routine_jump jump = {.address = instruction->address};
        struct cursor steps = cursor_over(text_at(store, (text_id)kept->value),
                                          text_size(store, (text_id)kept->value));
        for (uint64_t target = 0; cursor_left(&steps);)
            vector_push(&jump.targets, target += cursor_uleb(&steps));
        vector_push(&routine->jumps, jump);
    }
}

struct known_routine *known_routine_kept(struct code_index *index, struct known_module *module,
                                         uint64_t address)
{
    size_t low =
        PARTITION_POINT(i, module->ranges.count, module->ranges.items[i].range.start <= address);
    const struct kept_range *found = low ? &module->ranges.items[low - 1] : NULL;
    if (!found || !range_holds(found->range, address))
        return NULL;
    if (map_find(&module->routines, found->entry))
        return map_pointer(&module->routines, found->entry);

    struct known_routine known = {.function = found->function,
                                  .routine = {module->machine, .entry = found->entry},
                                  .names = index->query->store};
    vector_for_each (kept, &module->ranges)
        if (kept->entry == found->entry)
            vector_push(&known.routine.parts,
                        (struct routine_part){kept->range.start, kept->bytes,
                                              kept->range.end - kept->range.start});
    routine_decode(&known.routine);
    read_kept_jumps(index->query->store, module, &known.routine);
    return known_routine_adopt(module, &known);
}

struct known_routine *known_routine_at(struct code_index *index, location_id location)
{
    const struct map_entry *seen = map_find(&index->routine_of_location, location);
    if (seen)
        return seen->pointer;
    const struct store *store = index->query->store;
    const struct location *row = location_at(store, location);
    struct known_routine *known = NULL;
    if (row->module && row->address) {
        struct known_module *module = known_module(index, row->module);
        AUTO_ERROR struct error *error =
            module->ranges.count ? decoder_prepare(module->machine) : NULL;
        known = error ? NULL : known_routine_kept(index, module, row->address);
        if (!known)
            known = code_file_routine(index, module, row->address,
                                      location_outer_function(store, location));
    }
    if (known && routine_find(&known->routine, row->address) == NO_INDEX)
        known = NULL;
    return map_insert(&index->routine_of_location, location)->pointer = known;
}

static void find_sites(struct code_index *index, struct known_routine *known)
{
    const struct known_module *module = known->home;
    site_id *site = known->sites = xcalloc(known->routine.instructions.count, sizeof *site);
    if (known->names != index->query->store) {
        code_file_sites(index, known);
        return;
    }
    size_t next = 0;
    vector_for_each (instruction, &known->routine.instructions) {
        while (next < module->lines.count &&
               module->lines.items[next].address <= instruction->address)
            next++;
        *site++ = next ? module->lines.items[next - 1].site : 0;
    }
}

const struct site *known_site(struct code_index *index, struct known_routine *known,
                              uint32_t instruction)
{
    if (!known->sites)
        find_sites(index, known);
    return site_at(known->names, known->sites[instruction]);
}

const char *known_label(struct code_index *index, struct known_routine *known, uint64_t address)
{
    if (known->names == index->query->store) {
        text_id name = (text_id)map_value(&known->home->labels, address);
        return name ? text_at(known->names, name) : NULL;
    }
    AUTO_FREE char *name = code_file_label(known->home, address);
    return name ? text_at(index->scratch, text_intern(index->scratch, name)) : NULL;
}
