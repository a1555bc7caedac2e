/* A result for a pull request or an issue. */
#include "base/text/glyph.h"
#include "table/print/printers.h"

#include <string.h>

enum {
    LONGEST_NAME = 80
};

/* Nothing in it can become markup, a link or a mention. */
static void write_plain(FILE *stream, const char *text)
{
    for (struct glyph glyph; *text; text += glyph.size) {
        glyph = glyph_at(text);
        if (strchr("\\`*_[]<>|#&~$!", *text))
            fputc('\\', stream);
        if (glyph.is_printable)
            fwrite(text, 1, glyph.size, stream);
        else
            fputc(*text == '\n' ? ' ' : '?', stream);
        if (*text == '@' || strncmp(text, "://", 3) == 0)
            fputs("&#8203;", stream);
    }
}

static void write_code(FILE *stream, const char *name)
{
    AUTO_FREE char *fitted = text_fit_name(name, LONGEST_NAME);
    if (strpbrk(fitted, "`|\\")) {
        write_plain(stream, fitted);
        return;
    }
    struct terminal terminal = {.stream = stream, .unicode = true};
    fputc('`', stream);
    terminal_write(&terminal, STYLE_PLAIN, fitted);
    fputc('`', stream);
}

static void write_paragraphs(FILE *stream, const char *before, const struct strings *paragraphs,
                             const char *after)
{
    vector_for_each (paragraph, paragraphs) {
        fputs(before, stream);
        write_plain(stream, *paragraph);
        fprintf(stream, "%s\n\n", after);
    }
}

static void write_cell(FILE *stream, const struct result *result, const struct row *row,
                       size_t column)
{
    const struct cell *cell = result_cell(result, row, column);
    enum column_type type = result_column_type(result, column);
    if (!column_holds_text(type)) {
        struct cell_text text = cell_describe(result, row, column, true);
        fprintf(stream, "%s%s%s", text.value, *text.aside ? " " : "", text.aside);
    } else if (cell->is_set && type == COLUMN_NAME) {
        for (uint32_t level = 0; level < LESSER(row->depth, 20); level++)
            fputs("&ensp;", stream);
        write_code(stream, cell->text);
        fputs(row->suffix ? " " : "", stream);
        write_plain(stream, row->suffix ? row->suffix : "");
    } else if (cell->is_set) {
        write_plain(stream, cell->text);
    }
}

static void write_table(FILE *stream, const struct result *result, const struct excerpt *excerpt)
{
    vector_for_each (column, &excerpt->columns) {
        fputs("| ", stream);
        write_plain(stream, result->columns.items[*column].title);
        fputc(' ', stream);
    }
    fputs("|\n", stream);
    vector_for_each (column, &excerpt->columns)
        fputs(column_holds_text(result_column_type(result, *column)) ? "|---" : "|---:", stream);
    fputs("|\n", stream);
    vector_for_each (row, &excerpt->rows) {
        vector_for_each (column, &excerpt->columns) {
            fputs("| ", stream);
            write_cell(stream, result, *row, *column);
            fputc(' ', stream);
        }
        fputs("|\n", stream);
    }
    fputc('\n', stream);
    vector_for_each (row, &excerpt->rows)
        if ((*row)->detail)
            write_paragraphs(stream, "- ", &(struct strings){(char **)&(*row)->detail, 1, 1}, "");
}

static void write_part(FILE *stream, const struct result *result, long limit)
{
    write_paragraphs(stream, "**", &result->leads, "**");
    if (result->title)
        write_paragraphs(stream, "#### ", &(struct strings){(char **)&result->title, 1, 1}, "");
    AUTO(excerpt_free) struct excerpt excerpt = {0};
    excerpt_choose(&excerpt, result, limit);
    if (excerpt.rows.count)
        write_table(stream, result, &excerpt);
    write_paragraphs(stream, "", &result->notes, "");
    vector_for_each (section, &result->sections)
        write_part(stream, *section, limit);
}

void print_markdown(const struct result *result, const struct print_options *options, FILE *stream)
{
    write_part(stream, result, options->limit);
    AUTO(strings_free) struct strings warnings = {0};
    warnings_gather(result, &warnings);
    write_paragraphs(stream, "> **Warning:** ", &warnings, "");
}
