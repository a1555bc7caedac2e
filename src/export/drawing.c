#include "export/drawing.h"

#include "base/glyph.h"
#include "format/tables/run.h"
#include "query/numbers.h"

enum {
    COMMAND_WIDTH = 90
};

static bool is_wider(const char *text, size_t width)
{
    size_t used = 0;
    for (struct glyph glyph; *text && used <= width; text += glyph.size) {
        glyph = glyph_at(text);
        used += glyph.columns;
    }
    return used > width;
}

void markup_append(struct markup *markup, const char *text, size_t width)
{
    struct buffer *buffer = &markup->text;
    bool is_cut = is_wider(text, width);
    size_t used = is_cut;
    for (struct glyph glyph; *text; text += glyph.size) {
        glyph = glyph_at(text);
        used += glyph.columns;
        if (used > width)
            break;
        if (*text == '\\' && markup->is_dot)
            buffer_append_text(buffer, "\\\\");
        else if (strchr("<>&\"'[]", *text))
            buffer_printf(buffer, "&#%d;", *text);
        else if (glyph.is_printable)
            buffer_append(buffer, text, glyph.size);
        else
            buffer_append_byte(buffer, '?');
    }
    if (is_cut)
        buffer_append_text(buffer, "…");
}

void markup_append_title(struct markup *markup, const struct query *query, double whole)
{
    const struct store *store = query->store;
    const struct strings *paths = &query->profile->paths;
    const char *command = run_end(store) > 1 ? text_at(store, run_at(store, 1)->command) : "";
    markup_append(markup, *command || !paths->count ? command : paths->items[0], COMMAND_WIDTH);
    buffer_printf(&markup->text, ": %s %s", number_amount(whole, query->metric.unit).text,
                  query->metric.unit == UNIT_COUNT ? "" : "of ");
    markup_append(markup, query->metric.name, COMMAND_WIDTH);
    buffer_append_text(&markup->text, query->metric.unit == UNIT_NANOSECONDS ? " time" : "");
}
