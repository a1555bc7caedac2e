#include "analysis/causes/software/stacks/habit_reader.h"

#include "analysis/causes/software/libraries.h"
#include "base/text/lines.h"
#include "query/origin.h"
#include "query/own_code.h"

/* Code and source are read only for locations with this share of the CPU time. */
#define WORTH_DECODING 0.002

static void weigh_locations(struct habit_reader *reader, const double *cpu_ns)
{
    const struct store *store = reader->store;
    AUTO_FREE double *total_ns = xmemdup(cpu_ns, stack_end(store) * sizeof *total_ns);
    for (stack_id id = stack_end(store) - 1; id; id--) {
        total_ns[stack_at(store, id)->caller] += total_ns[id];
        reader->location_ns[stack_at(store, id)->location] += total_ns[id];
    }
    reader->least_ns = WORTH_DECODING * total_ns[0];
}

void habit_reader_open(struct habit_reader *reader, const struct store *store,
                       struct code_index *code, const double *cpu_ns)
{
    *reader = (struct habit_reader){
        store, code, .functions = xcalloc(function_end(store), sizeof *reader->functions),
        .is_own = xcalloc(site_end(store), sizeof *reader->is_own),
        .location_ns = xcalloc(location_end(store), sizeof *reader->location_ns)};
    for (site_id id = 1; id < site_end(store); id++)
        reader->is_own[id] = site_is_own(store, site_at(store, id));
    weigh_locations(reader, cpu_ns);
}

void habit_reader_close(struct habit_reader *reader)
{
    free(reader->functions);
    free(reader->is_own);
    free(reader->location_ns);
    vector_free(&reader->sites);
    map_free_with_pointers(&reader->signs);
    map_free_with_pointers(&reader->arguments);
}

const struct function_traits *reader_traits(struct habit_reader *reader, function_id function)
{
    struct function_traits *traits = &reader->functions[function];
    if (traits->is_known)
        return traits;
    const struct store *store = reader->store;
    const char *name = text_at(store, function_at(store, function)->name);
    *traits = (struct function_traits){.is_known = true,
                                       .is_allocator = name_is_allocator(name) &&
                                                       !function_is_kernel(store, function),
                                       .wraps_allocator = name_wraps_allocator(name),
                                       .handles_text = name_handles_text(name),
                                       .hashes = name_hashes(name),
                                       .converts_digits = name_converts_digits(name)};
    /* An imported profile may have nothing but names to tell the C library by. */
    const struct function *row = function_at(store, function);
    bool is_bare =
        !row->file && !strstr(name, "::") && (!row->module || text_starts_with(name, "_gfortran_"));
    enum habit habit = is_bare ? habit_of_name(name) : HABIT_NONE;
    traits->hides_callees = habit && !(habit_kind(habit)->traits & TRAIT_CALLS_BACK);
    traits->copies = function_copies_object(store, function);
    traits->is_library = habit || traits->is_allocator || traits->copies;
    return traits;
}

enum habit reader_habit_of(struct habit_reader *reader, function_id function)
{
    struct function_traits *traits = &reader->functions[function];
    if (traits->habit)
        return traits->habit == HABIT_COUNT ? HABIT_NONE : traits->habit;
    const struct store *store = reader->store;
    const char *name = text_at(store, function_at(store, function)->name);
    enum habit habit = habit_of_name(name);
    bool copies = function_copies_object(store, function) || name_clones_object(name);
    if (function_is_kernel(store, function))
        habit = habit == HABIT_FAULT ? habit : HABIT_NONE;
    else if (copies && habit != HABIT_REFERENCE_COUNT && habit != HABIT_THROW &&
             habit != HABIT_CHECKED_BUILD && habit != HABIT_COMPILE)
        habit = HABIT_COPY;
    else if (habit == HABIT_ALLOCATE &&
             (strstr(text_at(store, function_at(store, function)->signature),
                     "vector(unsigned long") ||
              strstr(name, "from_elem")))
        habit = HABIT_CONSTRUCT;
    else if ((habit == HABIT_TREE || habit == HABIT_HASH) &&
             strstr(text_at(store, function_at(store, function)->signature),
                    "(std::initializer_list<"))
        habit = HABIT_BUILD_TABLE;
    traits->habit = habit ?: HABIT_COUNT;
    return habit;
}

bool reader_is_hot(const struct habit_reader *reader, location_id location)
{
    return reader->location_ns[location] >= reader->least_ns;
}

const struct source_signs *reader_signs_at(struct habit_reader *reader, const struct site *site)
{
    struct map_entry *entry = map_insert(&reader->signs, map_key_pair(site->file, site->line));
    if (!entry->pointer) {
        struct source_signs signs = source_signs_at(reader->code, site);
        entry->pointer = xmemdup(&signs, sizeof signs);
    }
    return entry->pointer;
}
