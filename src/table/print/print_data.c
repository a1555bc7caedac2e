/* A result for programs: JSON and CSV, which have the same fields. Both are written a row at a
 * time. */
#include "base/text/glyph.h"
#include "table/json.h"
#include "table/print/printers.h"

#include <math.h>
#include <string.h>

#define JSON_STYLE (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

enum field_part {
    PART_VALUE,
    PART_LOW,
    PART_HIGH,
    PART_DEPTH,
};

struct output_field {
    char *key;
    size_t column;
    enum field_part part;
};

struct data_fields VECTOR(struct output_field);

static void data_fields_free(struct data_fields *fields)
{
    vector_for_each (field, fields)
        free(field->key);
    vector_free(fields);
}

static void list_fields(const struct result *result, struct data_fields *fields)
{
    bool needs_depth = result->is_tree;
    for (size_t i = 0; i < result->columns.count; i++) {
        enum column_type type = result_column_type(result, i);
        if (result->columns.items[i].key[0] == '_')
            continue;
        char *key = result_column_key(result, i);
        needs_depth &= strcmp(key, "depth") != 0;
        vector_push(fields, (struct output_field){key, i, PART_VALUE});
        if (type == COLUMN_SHARE || type == COLUMN_CHANGE) {
            vector_push(fields, (struct output_field){xformat("%s_low", key), i, PART_LOW});
            vector_push(fields, (struct output_field){xformat("%s_high", key), i, PART_HIGH});
        }
    }
    if (needs_depth)
        vector_push(fields, (struct output_field){xstrdup("depth"), 0, PART_DEPTH});
}

static json_t *field_value(const struct result *result, const struct row *row,
                           const struct output_field *field)
{
    if (field->part == PART_DEPTH)
        return json_integer(row->depth);
    const struct cell *cell = result_cell(result, row, field->column);
    enum column_type type = result_column_type(result, field->column);
    if (!cell->is_set)
        return json_null();
    if (column_holds_text(type))
        return json_of_text(cell->text);
    if (type == COLUMN_JSON)
        return json_incref(cell->json);
    if (type == COLUMN_FLAG)
        return json_boolean(cell->number != 0);
    if (type == COLUMN_TIME)
        return json_of_time(cell->number);
    double number = field->part == PART_LOW    ? cell->share.low
                    : field->part == PART_HIGH ? cell->share.high
                                               : cell->number;
    bool has_noise = number != floor(number) && fabs(number) > 1e-3;
    return json_of_number(has_noise ? round(number * 1e6) / 1e6 : number);
}

static size_t rows_within(const struct result *result, long limit)
{
    return limit > 0 ? LESSER((size_t)limit, result->rows.count) : result->rows.count;
}

/* Takes the reference over. */
static void write_json(FILE *stream, json_t *json)
{
    json_write(stream, json, 0);
    json_decref(json);
}

static void write_json_rows(FILE *stream, const char *key, const struct result *result, long limit)
{
    AUTO(data_fields_free) struct data_fields fields = {0};
    list_fields(result, &fields);
    fprintf(stream, "  \"%s\": [", key);
    size_t count = rows_within(result, limit);
    for (size_t i = 0; i < count && !ferror(stream); i++) {
        json_t *object = json_object();
        vector_for_each (field, &fields)
            json_object_set_new_nocheck(object, field->key,
                                        field_value(result, &result->rows.items[i], field));
        fputs(i ? ",\n    " : "\n    ", stream);
        write_json(stream, object);
    }
    fputs(count ? "\n  ],\n" : "],\n", stream);
    vector_for_each (section, &result->sections)
        if ((*section)->key)
            write_json_rows(stream, (*section)->key, *section, limit);
}

void print_json(const struct result *result, const struct print_options *options, FILE *stream)
{
    json_t *summary = result->summary ? json_copy(result->summary) : json_object();
    AUTO(buffer_free) struct buffer verdict = {0};
    vector_for_each (lead, &result->leads)
        buffer_printf(&verdict, "%s%s", verdict.size ? " " : "", *lead);
    if (verdict.size)
        json_object_set_new(summary, "verdict", json_of_text(buffer_text(&verdict)));
    fputs("{\n  \"schema\": 1,\n  \"summary\": ", stream);
    write_json(stream, summary);
    fputs(",\n", stream);
    write_json_rows(stream, "rows", result, options->limit);

    AUTO(strings_free) struct strings warnings = {0};
    warnings_gather(result, &warnings);
    fputs("  \"warnings\": ", stream);
    write_json(stream, json_of_strings(&warnings));
    fputs("\n}\n", stream);
}

static void write_csv_text(FILE *stream, const char *given)
{
    AUTO_FREE char *text = text_without_controls(given, '?', "\t\r\n");
    /* A spreadsheet would run such a text as a formula. */
    char first = text[strspn(text, " ")];
    bool is_formula = first && strchr("=+-@\t\r", first);
    bool is_quoted = is_formula || strpbrk(text, "\",\r\n;\t");
    fputs(is_formula ? "\"'" : is_quoted ? "\"" : "", stream);
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            fputc('"', stream);
        fputc(*at, stream);
    }
    fputs(is_quoted ? "\"" : "", stream);
}

static void write_csv_value(FILE *stream, json_t *value)
{
    if (json_is_string(value)) {
        write_csv_text(stream, json_string_value(value));
    } else if (json_is_array(value) || json_is_object(value)) {
        AUTO_FREE char *text = json_dumps(value, JSON_STYLE);
        write_csv_text(stream, text ? text : "");
    } else if (!json_is_null(value)) {
        json_dumpf(value, stream, JSON_STYLE);
    }
    json_decref(value);
}

void print_csv(const struct result *result, const struct print_options *options, FILE *stream)
{
    AUTO(data_fields_free) struct data_fields fields = {0};
    list_fields(result, &fields);
    vector_for_each (field, &fields) {
        write_csv_text(stream, field->key);
        fputc(field == vector_last(&fields) ? '\n' : ',', stream);
    }
    for (size_t i = 0; i < rows_within(result, options->limit) && !ferror(stream); i++)
        vector_for_each (field, &fields) {
            write_csv_value(stream, field_value(result, &result->rows.items[i], field));
            fputc(field == vector_last(&fields) ? '\n' : ',', stream);
        }

    AUTO(strings_free) struct strings warnings = {0};
    warnings_gather(result, &warnings);
    struct terminal terminal = terminal_of(stderr, options);
    vector_for_each (warning, &warnings)
        terminal_paragraph(&terminal, STYLE_YELLOW, "dwell: warning: ", *warning);
}
