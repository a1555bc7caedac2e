#include "analysis/code/known_code.h"
#include "analysis/code/listing/annotation.h"
#include "base/search.h"
#include "page/part/cutting.h"
#include "page/part/listings.h"
#include "store/tables/causes/compiled_function.h"
#include "store/tables/code/code_jump.h"
#include "store/tables/code/code_label.h"
#include "store/tables/code/code_range.h"
#include "store/tables/code/jump.h"
#include "store/tables/code/source_text.h"

struct module_range {
    module_id module;
    uint64_t start, end;
};

struct module_ranges VECTOR(struct module_range);

static int by_start(const void *left, const void *right)
{
    const struct module_range *a = left, *b = right;
    return a->module != b->module ? COMPARE(a->module, b->module) : COMPARE(a->start, b->start);
}

/* The ranges are sorted, and no two overlap unless they are equal. */
static bool overlaps(const struct module_ranges *ranges, module_id module, uint64_t start,
                     uint64_t end)
{
    const struct module_range last = {module, end - 1, end};
    size_t after = PARTITION_POINT(i, ranges->count, by_start(&ranges->items[i], &last) <= 0);
    return after && ranges->items[after - 1].module == module &&
           ranges->items[after - 1].end > start;
}

struct kept_code {
    const struct left_out *left_out;
    struct module_ranges ranges;
    struct string_map labels; /* by name */
    struct string_map lines;  /* by file and number */
};

static void kept_code_free(struct kept_code *code)
{
    vector_free(&code->ranges);
    string_map_free(&code->labels);
    string_map_free(&code->lines);
}

/* All ranges of each routine that a held stack passes through. */
static void find_ranges(const struct cutting *cutting, struct module_ranges *ranges)
{
    const struct store *store = cutting->store;
    AUTO(vector_free) struct module_ranges sampled = {0};
    AUTO_FREE bool *is_seen = xcalloc(location_end(store), sizeof *is_seen);
    for (stack_id id = 1; id < stack_end(store); id++) {
        location_id at = stack_at(store, id)->location;
        const struct location *location = location_at(store, at);
        if (!cutting->stacks[id] || is_seen[at])
            continue;
        is_seen[at] = true;
        vector_push(&sampled, (struct module_range){location->module, location->address,
                                                    location->address + 1});
    }
    vector_sort(&sampled, by_start);
    AUTO(string_map_free) struct string_map routines = {0};
    table_for_each (row, code_range, store)
        if (overlaps(&sampled, row->module, row->address,
                     row->address + text_size(store, row->bytes)))
            string_map_insert(&routines, NUMBERS_KEY(row->module, row->entry));
    table_for_each (row, code_range, store)
        if (string_map_find(&routines, NUMBERS_KEY(row->module, row->entry)))
            vector_push(ranges, (struct module_range){row->module, row->address,
                                                      row->address + text_size(store, row->bytes)});
    vector_sort(ranges, by_start);
}

/* The held functions of which the store has code or source. The caller frees it. */
static bool *find_listed(const struct cutting *cutting, const struct module_ranges *ranges)
{
    const struct store *store = cutting->store;
    AUTO(map_free) struct map paths = {0};
    table_for_each (file, source_file, store)
        map_insert(&paths, file->path);
    bool *listed = xcalloc(function_end(store), sizeof *listed);
    table_for_each (location, location, store) {
        bool has_code =
            overlaps(ranges, location->module, location->address, location->address + 1);
        for (site_id id = location->site; id; id = site_at(store, id)->inlined_at) {
            const struct site *site = site_at(store, id);
            listed[site->function] |= cutting->functions[site->function] &&
                                      !query_hides(cutting->query, site->function) &&
                                      (has_code || map_find(&paths, site->file));
        }
    }
    return listed;
}

static void note_listing(struct code_index *index, const struct query_metric *metric,
                         function_id function, struct kept_code *code)
{
    AUTO(annotation_free) struct annotation annotation = {0};
    query_annotation(index, metric, function, &(struct source_search){.recorded_only = true},
                     &annotation);
    vector_for_each (line, &annotation.lines)
        if (!left_out_has_line(code->left_out, line))
            string_map_insert(&code->lines, TEXT_KEY(line->file, line->number));
    vector_for_each (instruction, &annotation.instructions)
        if (instruction->label && !left_out_has(code->left_out, instruction->label))
            string_map_insert(&code->labels, TEXT_KEY(instruction->label));
}

/* What the listings of the held functions show. */
static void find_texts(const struct cutting *cutting, struct kept_code *code)
{
    AUTO(query_close) struct query of_all_left = {0};
    AUTO_ERROR struct error *needs_no_options =
        query_open(&of_all_left, cutting->query->profile, NULL);
    struct query query = query_with_heap(&of_all_left);
    AUTO_FREE bool *listed = find_listed(cutting, &code->ranges);
    AUTO(auto_code_index) struct code_index *index = code_index_new(&query);
    AUTO(vector_free) struct query_metrics metrics = {0};
    listing_metrics(&query, &metrics);
    for (function_id id = 1; id < function_end(query.store); id++)
        for (size_t i = 0; listed[id] && i < metrics.count; i++)
            note_listing(index, &metrics.items[i], id, code);
}

static void cut_source(struct store *store, const struct string_map *kept)
{
    AUTO(vector_free) struct VECTOR(struct source_text) rows = {0};
    table_for_each (row, source_text, store) {
        const char *path = text_at(store, source_file_at(store, row->file)->path);
        const char *line = text_at(store, row->lines), *end = line + text_size(store, row->lines);
        for (uint32_t number = row->first_line; line < end; number++) {
            const char *last = memchr(line, '\n', (size_t)(end - line)) ?: end - 1;
            size_t size = (size_t)(last - line) + 1;
            if (string_map_find(kept, TEXT_KEY(path, number)))
                vector_push(&rows, (struct source_text){row->file, number,
                                                        text_intern_bytes(store, line, size)});
            line += size;
        }
    }
    store_clear(store, &source_text_schema);
    vector_for_each (row, &rows)
        source_text_add(store, row);
}

struct code_filter {
    const struct store *store;
    const struct kept_code *code;
};

static bool keeps_code(void *context, const struct schema *schema, void *row)
{
    const struct code_filter *filter = context;
    struct module_range at = {0};
    if (schema == &code_label_schema) {
        const char *name = text_at(filter->store, ((struct code_label *)row)->name);
        return string_map_find(&filter->code->labels, TEXT_KEY(name));
    }
#define PLACE(table, address)                                                                      \
    if (schema == &table##_schema)                                                                 \
    at = (struct module_range){((struct table *)row)->module,                                      \
                               .start = ((struct table *)row)->address}
    PLACE(code_range, address);
    PLACE(code_line, address);
    PLACE(code_jump, address);
    PLACE(jump, from);
    PLACE(compiled_function, start);
    return overlaps(&filter->code->ranges, at.module, at.start, at.start + 1);
}

/* Code that was inlined from a function that is left out counts as the line of that call. */
static void lift_sites(const struct cutting *cutting)
{
    struct store *store = cutting->store;
    for (row_id id = 1; id < code_line_end(store); id++)
        for (site_id at = code_line_at(store, id)->site; at; at = site_at(store, at)->inlined_at) {
            const struct site *site = site_at(store, at);
            if (!cutting->functions[site->function] &&
                left_out_has(cutting->left_out, function_name(store, site->function)))
                code_line_edit(store, id)->site = site->inlined_at;
        }
}

void cut_code(const struct cutting *cutting)
{
    static const struct schema *const tables[] = {&code_range_schema, &code_line_schema,
                                                  &code_jump_schema,  &code_label_schema,
                                                  &jump_schema,       &compiled_function_schema};
    AUTO(kept_code_free) struct kept_code code = {.left_out = cutting->left_out};
    find_ranges(cutting, &code.ranges);
    find_texts(cutting, &code);
    cut_source(cutting->store, &code.lines);
    for (size_t i = 0; i < LENGTH(tables); i++)
        store_retain(cutting->store, tables[i], keeps_code,
                     &(struct code_filter){cutting->store, &code});
    lift_sites(cutting);
}
