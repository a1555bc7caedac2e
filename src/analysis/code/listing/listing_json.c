#include "analysis/code/listing/listing_json.h"

#include "base/string_map.h"

enum {
    LONGEST_INSTRUCTION = 15,
    /* Where a row of the page's listing has its locations. */
    LINE_LOCATIONS = 4,
    INSTRUCTION_LOCATIONS = 5,
};

/* Holds one more than a line's index, or 0. `parent` is the same for the line at which it was
 * inlined. */
static uint64_t *line_row(struct string_map *rows, uint64_t parent, const char *function,
                          const char *file, uint32_t number)
{
    function = parent && function ? function : "";
    AUTO_FREE char *both = xformat("%s%s", function, file ? file : "");
    return &string_map_insert(rows, TEXT_KEY(both, strlen(function), parent, number))->value;
}

static json_t *lines_json(struct payload *payload, const struct annotation *annotation,
                          struct string_map *rows)
{
    json_t *lines = json_array();
    AUTO_FREE uint64_t *parent_at = xcalloc(annotation->lines.count + 1, sizeof *parent_at);
    vector_for_each (line, &annotation->lines) {
        const char *text = payload->request->no_source ? NULL : line->text;
        json_array_append_new(lines, json_pack("[ioii[]]", line->number, json_of_text(text),
                                               line->depth, payload_text(payload, line->file)));
        size_t depth = LESSER(line->depth, annotation->lines.count - 1);
        *line_row(rows, parent_at[depth], line->function, line->file, line->number) =
            parent_at[depth + 1] = json_array_size(lines);
    }
    return lines;
}

static json_t *instructions_json(const struct annotation *annotation, struct map *rows)
{
    json_t *instructions = json_array();
    vector_for_each (each, &annotation->instructions) {
        AUTO_FREE char *address = xformat("%llx", (unsigned long long)each->address);
        json_array_append_new(instructions,
                              json_pack("[sooii[]]", address, json_of_text(each->text),
                                        json_of_text(each->label ? each->label : ""),
                                        each->line_index, each->target));
        map_insert(rows, each->address)->value = json_array_size(instructions);
    }
    return instructions;
}

static void note_location(json_t *list, uint64_t row, size_t field, location_id location)
{
    if (row)
        json_array_append_new(json_array_get(json_array_get(list, row - 1), field),
                              json_integer(location));
}

/* The function's own line holds the location, and so does each line inlined below that. */
static void note_in_lines(const struct store *store, json_t *lines, struct string_map *rows,
                          function_id function, location_id location)
{
    AUTO(vector_free) struct VECTOR(const struct site *) chain = {0};
    size_t own = 0;
    for (site_id id = location_at(store, location)->site; id; id = site_at(store, id)->inlined_at) {
        vector_push(&chain, site_at(store, id));
        if (site_at(store, id)->function == function)
            own = chain.count;
    }
    for (uint64_t row = 0; own--;) {
        const struct site *site = chain.items[own];
        row = *line_row(rows, row, function_name(store, site->function), text_at(store, site->file),
                        site->line);
        if (!row)
            break;
        note_location(lines, row, LINE_LOCATIONS, location);
    }
}

/* The location of a call lies inside its instruction. */
static uint64_t instruction_row(const struct map *rows, const struct location *location)
{
    uint64_t row = map_value(rows, location->address);
    for (int back = 1; !row && location->is_call && back < LONGEST_INSTRUCTION; back++)
        row = map_value(rows, location->address - back);
    return row;
}

json_t *listing_json(struct payload *payload, struct code_index *index, function_id function,
                     const struct location_ids *locations)
{
    const struct store *store = payload->store;
    AUTO(annotation_free) struct annotation annotation = {0};
    /* The metric decides which inlined copies are listed, and wall time reaches them all. */
    struct query_metric metric = payload->query->metric;
    query_find_metric(payload->query, METRIC_WALL, &metric);
    query_annotation(index, &metric, function, payload->request->search, &annotation);
    if (!annotation.lines.count && !annotation.instructions.count)
        return NULL;

    AUTO(string_map_free) struct string_map line_rows = {0};
    AUTO(map_free) struct map instruction_rows = {0};
    json_t *lines = lines_json(payload, &annotation, &line_rows);
    json_t *instructions = instructions_json(&annotation, &instruction_rows);
    vector_for_each (location, locations) {
        note_in_lines(store, lines, &line_rows, function, *location);
        note_location(instructions,
                      instruction_row(&instruction_rows, location_at(store, *location)),
                      INSTRUCTION_LOCATIONS, *location);
    }
    return json_pack("{si so so so}", "function", function, "lines", lines, "instructions",
                     instructions, "warnings", json_of_strings(&annotation.warnings));
}
