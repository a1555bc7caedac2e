#include "analysis/code/known_code.h"
#include "analysis/code/listing/source_lines.h"
#include "base/cursor.h"
#include "base/search.h"
#include "process/naming/renaming.h"
#include "process/naming/sites.h"
#include "store/profile/calls.h"
#include "store/profile/labels.h"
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
    if (module->file.elf) {
        module_code_free(&module->file);
        symbolizer_free(module->file.symbolizer);
        elf_module_close(module->file.elf);
    }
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

static struct known_routine *adopt(struct known_module *module, struct known_routine *known)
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

static struct known_routine *from_recording(struct code_index *index, struct known_module *module,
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
    return adopt(module, &known);
}

static bool open_file(struct code_index *index, struct known_module *module)
{
    if (module->tried_file)
        return module->file.elf;
    module->tried_file = true;
    const struct store *store = index->query->store;
    const struct module *row = module_at(store, module->row);
    if (row->kind != MODULE_FILE)
        return false;
    struct elf_module *elf = module_reopen(
        store, module->row,
        &(struct symbol_folders){index->query->profile->symbols, index->query->profile->sysroot});
    AUTO_ERROR struct error *error = elf ? decoder_prepare(elf_module_machine(elf)) : NULL;
    if (elf && !error) {
        module->file = (struct module_code){elf, .symbolizer = symbolizer_new(elf)};
        symbolizer_read_debug_info(module->file.symbolizer);
        for (char *warning; (warning = symbolizer_take_warning(module->file.symbolizer));)
            vector_push(&index->warnings, warning);
        return true;
    }
    elf_module_close(elf);
    vector_push(&index->warnings,
                error ? xformat("The code of %s cannot be shown: %s.", text_at(store, row->path),
                                error->message)
                      : xformat("%s is gone or has changed, so %s. Name a folder that holds the "
                                "same build with --symbols.",
                                text_at(store, row->path),
                                module->ranges.count ? "only its hot functions have their code"
                                                     : "its code is not known"));
    return false;
}

static struct known_routine *from_file(struct code_index *index, struct known_module *module,
                                       uint64_t address, function_id function)
{
    AUTO(vector_free) struct address_ranges ranges = {0};
    if (!open_file(index, module) ||
        !symbolizer_function_ranges(module->file.symbolizer, address, &ranges))
        return NULL;
    if (map_find(&module->routines, ranges.items[0].start))
        return map_pointer(&module->routines, ranges.items[0].start);
    struct known_routine known = {.function =
                                      function_or_its_folding(index->query->store, function),
                                  .names = index->scratch};
    if (module_code_read(&module->file, address, &known.routine))
        return adopt(module, &known);
    routine_free(&known.routine);
    return NULL;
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
        known = error ? NULL : from_recording(index, module, row->address);
        if (!known)
            known =
                from_file(index, module, row->address, location_outer_function(store, location));
    }
    if (known && routine_find(&known->routine, row->address) == NO_INDEX)
        known = NULL;
    return map_insert(&index->routine_of_location, location)->pointer = known;
}

static void find_sites(struct code_index *index, struct known_routine *known)
{
    const struct known_module *module = known->home;
    site_id *site = known->sites = xcalloc(known->routine.instructions.count, sizeof *site);
    size_t next = 0;
    function_id first_new = function_end(index->scratch);
    vector_for_each (instruction, &known->routine.instructions) {
        if (known->names == index->scratch) {
            *site++ = site_of_place(
                index->scratch, 0, symbolizer_place(module->file.symbolizer, instruction->address));
            continue;
        }
        while (next < module->lines.count &&
               module->lines.items[next].address <= instruction->address)
            next++;
        *site++ = next ? module->lines.items[next - 1].site : 0;
    }
    for (function_id id = first_new; id < function_end(index->scratch); id++)
        label_as_in(index->query->store, module->row, index->scratch, id);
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
    if (known->names != index->scratch) {
        text_id name = (text_id)map_value(&known->home->labels, address);
        return name ? text_at(known->names, name) : NULL;
    }
    AUTO_FREE char *name = module_code_label(&known->home->file, address);
    return name ? text_at(index->scratch, text_intern(index->scratch, name)) : NULL;
}
