#include "table/result.h"

#include "base/text/glyph.h"
#include "query/select/function_choice.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static void clear_cell(struct cell *cell, enum column_type type)
{
    if (cell->is_set && column_holds_text(type))
        free(cell->text);
    else if (cell->is_set && type == COLUMN_JSON)
        json_decref(cell->json);
    cell->is_set = false;
}

static void clear_row(struct result *result, struct row *row)
{
    for (size_t i = 0; i < result->columns.count; i++)
        clear_cell(&result->cells.items[row->first_cell + i], result->columns.items[i].type);
    free(row->suffix);
    free(row->detail);
}

void result_free(struct result *result)
{
    vector_for_each (row, &result->rows)
        clear_row(result, row);
    vector_for_each (section, &result->sections) {
        result_free(*section);
        free(*section);
    }
    vector_free(&result->columns);
    vector_free(&result->rows);
    vector_free(&result->cells);
    vector_free(&result->sections);
    strings_free(&result->leads);
    strings_free(&result->notes);
    strings_free(&result->warnings);
    json_decref(result->summary);
    free(result->key);
    free(result->title);
    *result = (struct result){0};
}

void result_columns(struct result *result, const struct column *columns, size_t count)
{
    assert(!result->rows.count);
    for (size_t i = 0; i < count; i++)
        vector_push(&result->columns, columns[i]);
}

enum column_type result_column_type(const struct result *result, size_t column)
{
    enum column_type type = result->columns.items[column].type;
    return type != COLUMN_AMOUNT              ? type
           : result->unit == UNIT_NANOSECONDS ? COLUMN_TIME
           : result->unit == UNIT_BYTES       ? COLUMN_BYTES
                                              : COLUMN_COUNT;
}

char *result_column_key(const struct result *result, size_t column)
{
    const struct column *own = &result->columns.items[column];
    bool is_time = own->type == COLUMN_AMOUNT && result->unit == UNIT_NANOSECONDS;
    return xformat("%s%s", own->key, is_time ? "_us" : "");
}

struct row *result_row(struct result *result)
{
    size_t first = result->cells.count, count = result->columns.count;
    vector_reserve(&result->cells, first + count);
    memset(result->cells.items + first, 0, count * sizeof(struct cell));
    result->cells.count += count;
    vector_push(&result->rows, (struct row){.first_cell = first});
    return vector_last(&result->rows);
}

/* The current row's cell, emptied. Cells are mostly filled in order, so the search goes on from the
 * last one. */
static struct cell *cell_for(struct result *result, const char *key)
{
    size_t count = result->columns.count;
    for (size_t tried = 0; tried < count; tried++) {
        size_t at = result->last_column =
            result->last_column + 1 < count ? result->last_column + 1 : 0;
        if (strcmp(result->columns.items[at].key, key) != 0)
            continue;
        struct cell *cell = &result->cells.items[vector_last(&result->rows)->first_cell + at];
        clear_cell(cell, result->columns.items[at].type);
        return cell;
    }
    fprintf(stderr, "dwell: internal error: a table has no column '%s'\n", key);
    abort();
}

void result_number(struct result *result, const char *key, double number)
{
    result_share(result, key, (struct share){number, NAN, NAN});
}

void result_share(struct result *result, const char *key, struct share share)
{
    *cell_for(result, key) = (struct cell){.is_set = isfinite(share.percent), .share = share};
}

void result_text(struct result *result, const char *key, const char *text)
{
    struct cell *cell = cell_for(result, key);
    if (text && *text)
        *cell = (struct cell){.is_set = true, .text = xstrdup(text)};
}

void result_json(struct result *result, const char *key, json_t *json)
{
    *cell_for(result, key) = (struct cell){.is_set = json != NULL, .json = json};
}

#define FORMATTED(format)                                                                          \
    __extension__({                                                                                \
        struct buffer text_ = {0};                                                                 \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        buffer_vprintf(&text_, format, arguments_);                                                \
        va_end(arguments_);                                                                        \
        buffer_take_text(&text_);                                                                  \
    })

void result_detail(struct result *result, const char *format, ...)
{
    struct row *row = vector_last(&result->rows);
    AUTO_FREE char *line = FORMATTED(format);
    AUTO_FREE char *earlier = row->detail;
    row->detail = earlier ? xformat("%s\n%s", earlier, line) : TAKE(line);
}

void result_lead(struct result *result, const char *format, ...)
{
    vector_push(&result->leads, FORMATTED(format));
}

void result_title(struct result *result, const char *format, ...)
{
    char *title = FORMATTED(format);
    free(result->title);
    result->title = title;
}

static void add_once(struct strings *sentences, char *sentence)
{
    vector_for_each (said, sentences)
        if (strcmp(*said, sentence) == 0) {
            free(sentence);
            return;
        }
    vector_push(sentences, sentence);
}

void result_note(struct result *result, const char *format, ...)
{
    vector_push(&result->notes, FORMATTED(format));
}

void result_warn(struct result *result, const char *format, ...)
{
    add_once(&result->warnings, FORMATTED(format));
}

void result_summary(struct result *result, const char *key, json_t *json)
{
    if (!result->summary)
        result->summary = json_object();
    json_object_set_new(result->summary, key, json ? json : json_null());
}

struct result *result_section(struct result *result, const char *key, const char *title)
{
    struct result *section = xcalloc(1, sizeof *section);
    section->key = key ? xstrdup(key) : NULL;
    section->title = title ? xstrdup(title) : NULL;
    section->unit = result->unit;
    vector_push(&result->sections, section);
    return section;
}

void result_append_rows(struct result *result, const struct result *table, const char *key,
                        const char *text)
{
    if (!result->columns.count) {
        result_columns(result, &(struct column){key, .type = COLUMN_TEXT}, 1);
        result_columns(result, table->columns.items, table->columns.count);
        result->unit = table->unit;
    }
    vector_for_each (row, &table->rows) {
        size_t first = result_row(result)->first_cell;
        result_text(result, key, text);
        struct cell *cells = &result->cells.items[first + 1];
        for (size_t i = 0; i < table->columns.count; i++) {
            cells[i] = *result_cell(table, row, i);
            if (cells[i].is_set && column_holds_text(table->columns.items[i].type))
                cells[i].text = xstrdup(cells[i].text);
            else if (cells[i].is_set && table->columns.items[i].type == COLUMN_JSON)
                json_incref(cells[i].json);
        }
    }
}

/* The names of modules, threads and the like are plain texts. */
static bool holds_name(const struct column *column)
{
    return column->type == COLUMN_NAME || !strcmp(column->key, "name") ||
           !strcmp(column->key, "label");
}

static bool row_is_found(const struct result *result, const struct row *row,
                         const struct pattern *search)
{
    for (size_t i = 0; i < result->columns.count; i++) {
        const struct cell *cell = result_cell(result, row, i);
        if (holds_name(&result->columns.items[i]) && cell->is_set &&
            search_finds(search, cell->text))
            return true;
    }
    return false;
}

void result_search(struct result *result, const char *text)
{
    AUTO(pattern_free) struct pattern search = {0};
    pattern_compile(&search, text);
    struct row *rows = result->rows.items;
    size_t first_kept = result->rows.count;
    for (size_t i = result->rows.count; i--;) {
        bool is_above = result->is_tree && first_kept < result->rows.count &&
                        rows[i].depth < rows[first_kept].depth;
        if (is_above || row_is_found(result, &rows[i], &search))
            rows[--first_kept] = rows[i];
        else
            clear_row(result, &rows[i]);
    }
    result->rows.count -= first_kept;
    if (first_kept)
        memmove(rows, rows + first_kept, result->rows.count * sizeof *rows);
}

json_t *json_of_number(double number)
{
    if (!isfinite(number))
        return json_null();
    return number == floor(number) && fabs(number) < 0x1p63 ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

json_t *json_of_time(double nanoseconds)
{
    /* The time of one call or one trip may be a fraction of a nanosecond. */
    double steps = fabs(nanoseconds) < 100 ? 1000 : 1;
    return json_of_number(round(nanoseconds * steps) / (1000 * steps));
}
