#include "table/page/answer.h"

#include "table/json.h"

static const char *const type_names[] = {
    [COLUMN_TEXT] = "text",   [COLUMN_NAME] = "name",     [COLUMN_PATH] = "path",
    [COLUMN_ID] = "id",       [COLUMN_COUNT] = "count",   [COLUMN_TIME] = "time",
    [COLUMN_BYTES] = "bytes", [COLUMN_REAL] = "real",     [COLUMN_PERCENT] = "percent",
    [COLUMN_SHARE] = "share", [COLUMN_CHANGE] = "change", [COLUMN_FLAG] = "flag",
    [COLUMN_JSON] = "json"};

static bool is_filled(const struct result *result, size_t column)
{
    vector_for_each (row, &result->rows)
        if (result_cell(result, row, column)->is_set)
            return true;
    return false;
}

static json_t *columns_json(const struct result *result)
{
    json_t *columns = json_array();
    for (size_t i = 0; i < result->columns.count; i++) {
        const struct column *column = &result->columns.items[i];
        AUTO_FREE char *field = result_column_key(result, i);
        json_array_append_new(columns,
                              json_pack("{ss ss so ss sb sb}", "key", column->key, "field", field,
                                        "title", json_of_text(column->title), "type",
                                        type_names[result_column_type(result, i)], "bar",
                                        column->bar, "isFilled", is_filled(result, i)));
    }
    return columns;
}

static json_t *cell_json(const struct cell *cell, enum column_type type)
{
    if (!cell->is_set)
        return json_null();
    if (column_holds_text(type))
        return json_of_text(cell->text);
    if (type == COLUMN_SHARE || type == COLUMN_CHANGE)
        return json_pack("[ooo]", json_of_number(cell->share.percent),
                         json_of_number(cell->share.low), json_of_number(cell->share.high));
    return type == COLUMN_JSON   ? json_incref(cell->json)
           : type == COLUMN_FLAG ? json_boolean(cell->number != 0)
                                 : json_of_number(cell->number);
}

/* Its cells, and then its depth, whether it is faint, its suffix and its detail. */
static json_t *row_json(const struct result *result, const struct row *row)
{
    json_t *cells = json_array();
    for (size_t i = 0; i < result->columns.count; i++)
        json_array_append_new(
            cells, cell_json(result_cell(result, row, i), result_column_type(result, i)));
    json_array_append_new(cells, json_integer(row->depth));
    json_array_append_new(cells, json_boolean(row->tone == TONE_FAINT));
    json_array_append_new(cells, json_of_text(row->suffix));
    json_array_append_new(cells, json_of_text(row->detail));
    return cells;
}

json_t *answer_of_result(const struct result *result, size_t limit)
{
    json_t *rows = json_array(), *sections = json_array();
    for (size_t i = 0; i < LESSER(result->rows.count, limit); i++)
        json_array_append_new(rows, row_json(result, &result->rows.items[i]));
    vector_for_each (section, &result->sections)
        json_array_append_new(sections, answer_of_result(*section, limit));
    return json_pack("{so so so so so so so so sI so}", "key", json_of_text(result->key), "title",
                     json_of_text(result->title), "leads", json_of_strings(&result->leads), "notes",
                     json_of_strings(&result->notes), "warnings",
                     json_of_strings(&result->warnings), "summary",
                     result->summary ? json_incref(result->summary) : json_object(), "columns",
                     columns_json(result), "rows", rows, "count", (json_int_t)result->rows.count,
                     "sections", sections);
}
