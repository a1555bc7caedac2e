#include "export/drawing.h"

#include "base/text/glyph.h"
#include "base/text/text_fit.h"
#include "query/numbers.h"
#include "store/tables/run.h"
#include "table/view.h"

enum {
    COMMAND_WIDTH = 90
};

void markup_append(struct markup *markup, const char *text)
{
    struct buffer *buffer = &markup->text;
    for (struct glyph glyph; *text; text += glyph.size) {
        glyph = glyph_at(text);
        if (*text == '\\' && markup->is_dot)
            buffer_append_text(buffer, "\\\\");
        else if (strchr("<>&\"'[]", *text))
            buffer_printf(buffer, "&#%d;", *text);
        else if (glyph.is_printable)
            buffer_append(buffer, text, glyph.size);
        else
            buffer_append_byte(buffer, '?');
    }
}

void markup_append_name(struct markup *markup, const char *name, size_t width)
{
    AUTO_FREE char *fitted = text_fit_name(name, width);
    markup_append(markup, fitted);
}

void markup_append_title(struct markup *markup, const struct query *query, double whole)
{
    const struct store *store = query->store;
    const struct strings *paths = &query->profile->paths;
    const char *command = run_end(store) > 1 ? text_at(store, run_at(store, 1)->command) : "";
    AUTO_FREE char *title =
        text_fit(*command || !paths->count ? command : paths->items[0], COMMAND_WIDTH);
    markup_append(markup, title);
    buffer_printf(&markup->text, ": %s %s", number_amount(whole, query->metric.unit).text,
                  query->metric.unit == UNIT_COUNT ? "" : "of ");
    markup_append(markup, query->metric.unit == UNIT_BYTES ? metric_title(&query->metric)
                                                           : query->metric.name);
    buffer_append_text(&markup->text, query->metric.unit == UNIT_NANOSECONDS ? " time" : "");
}
