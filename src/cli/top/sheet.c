#include "cli/top/sheet.h"

#include "base/system/file.h"
#include "table/print/printers.h"

#include <string.h>

void sheet_open(struct sheet *sheet, struct terminal like)
{
    *sheet = (struct sheet){.terminal = like};
    if (!(sheet->terminal.stream = open_memstream(&sheet->written, &sheet->written_size)))
        abort();
}

void sheet_cut(struct sheet *sheet, size_t count)
{
    for (; sheet->lines.count > count; sheet->lines.count--) {
        struct sheet_line *line = vector_last(&sheet->lines);
        free(line->text);
        free(line->key);
        free(line->about);
    }
}

void sheet_close(struct sheet *sheet)
{
    sheet_cut(sheet, 0);
    vector_free(&sheet->lines);
    auto_fclose(&sheet->terminal.stream);
    free(sheet->written);
    *sheet = (struct sheet){0};
}

void sheet_take(struct sheet *sheet)
{
    fflush(sheet->terminal.stream);
    while (sheet->taken < sheet->written_size) {
        const char *start = sheet->written + sheet->taken;
        size_t size = strcspn(start, "\n");
        vector_push(&sheet->lines, (struct sheet_line){.text = xstrndup(start, size)});
        sheet->taken = LESSER(sheet->taken + size + 1, sheet->written_size);
    }
}

void sheet_paragraph(struct sheet *sheet, enum style style, const char *text)
{
    terminal_paragraph(&sheet->terminal, style, "", text);
    sheet_take(sheet);
}

void sheet_blank(struct sheet *sheet)
{
    sheet_paragraph(sheet, STYLE_PLAIN, "");
}

static const struct cell *cell_named(const struct result *result, const struct row *row,
                                     const char *key)
{
    static const struct cell none;
    for (size_t column = 0; column < result->columns.count; column++)
        if (!strcmp(result->columns.items[column].key, key))
            return result_cell(result, row, column);
    return &none;
}

static char *key_of(const struct result *result, const struct row *row, enum row_subject subject)
{
    static const char *const columns[] = {
        [SUBJECT_FUNCTION] = "name", [SUBJECT_THREAD] = "tid", [SUBJECT_PROCESS] = "pid"};
    const struct cell *cell = cell_named(result, row, columns[subject]);
    return !cell->is_set                 ? NULL
           : subject == SUBJECT_FUNCTION ? xstrdup(cell->text)
                                         : xformat("%.0f", cell->number);
}

static char *about_row(const struct result *result, const struct row *row, const char *detail)
{
    static const char *const facts[] = {"name", "command", "module"};
    AUTO(buffer_free) struct buffer about = {0};
    for (size_t i = 0; i < LENGTH(facts); i++)
        if (cell_named(result, row, facts[i])->is_set)
            buffer_printf(&about, "%s%s", about.size ? " · " : "",
                          cell_named(result, row, facts[i])->text);
    const struct cell *file = cell_named(result, row, "file"),
                      *line = cell_named(result, row, "line");
    if (file->is_set && line->is_set)
        buffer_printf(&about, " · %s:%.0f", path_base(file->text), line->number);
    if (detail)
        buffer_printf(&about, " · %s", detail);
    return buffer_take_text(&about);
}

static void keep_columns(struct excerpt *excerpt, const struct result *result, const char *wanted)
{
    size_t kept = 0;
    vector_for_each (column, &excerpt->columns) {
        AUTO_FREE char *word = xformat(" %s ", result->columns.items[*column].key);
        if (!wanted || strstr(wanted, word))
            excerpt->columns.items[kept++] = *column;
    }
    excerpt->columns.count = kept;
}

void sheet_add_table(struct sheet *sheet, struct result *result, const struct sheet_table *table,
                     size_t most)
{
    AUTO(excerpt_free) struct excerpt excerpt = {0};
    excerpt_choose(&excerpt, result, (long)most);
    keep_columns(&excerpt, result, table->columns);
    if (!excerpt.rows.count || !excerpt.columns.count)
        return;
    vector_for_each (column, &result->columns)
        if (table->favourite && !strcmp(column->key, table->favourite))
            column->optional = 0;
    AUTO(strings_free) struct strings details = {0};
    vector_for_each (row, &excerpt.rows) {
        struct row *own = &result->rows.items[*row - result->rows.items];
        vector_push(&details, TAKE(own->detail));
    }
    size_t first = sheet->lines.count + 1;
    table_print(&sheet->terminal, result, &excerpt, 0);
    sheet_take(sheet);
    for (size_t i = 0; i < details.count && first + i < sheet->lines.count; i++) {
        struct sheet_line *line = &sheet->lines.items[first + i];
        line->key = key_of(result, excerpt.rows.items[i], table->subject);
        line->subject = line->key ? table->subject : SUBJECT_NONE;
        line->metric = table->metric;
        line->about = about_row(result, excerpt.rows.items[i], details.items[i]);
    }
}
