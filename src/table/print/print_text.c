/* A result for a terminal or a pipe. */
#include "query/numbers.h"
#include "table/print/printers.h"

struct page {
    struct terminal terminal;
    bool has_text;
};

static void start_block(struct page *page)
{
    if (page->has_text)
        fputc('\n', page->terminal.stream);
    page->has_text = true;
}

static void print_paragraphs(struct page *page, enum style style, const char *prefix,
                             const struct strings *paragraphs)
{
    vector_for_each (paragraph, paragraphs)
        terminal_paragraph(&page->terminal, style, prefix, *paragraph);
}

static void print_part(struct page *page, const struct result *result, long limit, bool is_section)
{
    AUTO(excerpt_free) struct excerpt excerpt = {0};
    excerpt_choose(&excerpt, result, limit);
    const char *margin = is_section && result->title ? "  " : "";
    if (result->leads.count)
        start_block(page);
    print_paragraphs(page, STYLE_BOLD, "", &result->leads);

    if (result->title || excerpt.rows.count || result->notes.count)
        start_block(page);
    bool is_heading = is_section || excerpt.rows.count || !result->leads.count;
    if (result->title)
        terminal_paragraph(&page->terminal, is_heading ? STYLE_BOLD : STYLE_PLAIN, "",
                           result->title);
    if (excerpt.rows.count) {
        if (result->title && !is_section)
            start_block(page);
        table_print(&page->terminal, result, &excerpt, *margin ? 2 : 0);
    }

    size_t left_out = result->rows.count - excerpt.rows.count;
    if (!is_section && excerpt.rows.count && (left_out || result->notes.count))
        start_block(page);
    if (left_out && !is_section) {
        AUTO_FREE char *more = xformat("%s not shown; --limit N shows more.",
                                       number_of((double)left_out, "row is", "rows are").text);
        terminal_paragraph(&page->terminal, STYLE_FAINT, margin, more);
    }
    bool notes_are_content = result->title && is_section && !excerpt.rows.count;
    print_paragraphs(page, notes_are_content ? STYLE_PLAIN : STYLE_FAINT, margin, &result->notes);
    vector_for_each (section, &result->sections)
        print_part(page, *section, limit, true);
}

void print_text(const struct result *result, const struct print_options *options, FILE *stream)
{
    struct page page = {.terminal = terminal_of(stream, options)};
    print_part(&page, result, options->limit, false);
    AUTO(strings_free) struct strings warnings = {0};
    warnings_gather(result, &warnings);
    if (warnings.count)
        start_block(&page);
    print_paragraphs(&page, STYLE_YELLOW, "Warning: ", &warnings);
}
