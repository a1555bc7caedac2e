/* Lays a table out to fit the terminal. */
#include "table/print/printers.h"

#include <string.h>

enum {
    GAP = 2,
    BAR_WIDTH = 10,
    BAR_PRIORITY = 2,    /* bars give way like a column that is this optional */
    WIDEST_PADDING = 60, /* without a width, a longer text pushes the rest of its row along */
    WIDEST_GUIDE = 40,
    COMFORTABLE_NAME = 32,
    COMFORTABLE_TEXT = 18,
    NARROWEST_TEXT = 6,
};

struct column_layout {
    const struct column *column;
    size_t index;
    enum column_type type;
    size_t width, aside_width, bar_width; /* the last two with the space before them */
    size_t guide_width;
};

struct table_layout {
    const struct terminal *terminal;
    const struct result *result;
    struct VECTOR(struct column_layout) slots;
    struct strings guides;
    size_t name_column; /* which has the guides and the suffixes */
    size_t pending_spaces;
};

static size_t decoration_width(const struct table_layout *layout, const struct row *row,
                               size_t place)
{
    return (layout->guides.count ? text_width(layout->guides.items[place]) : 0) +
           (row->suffix ? 1 + text_width(row->suffix) : 0);
}

static struct column_layout measure(const struct table_layout *layout,
                                    const struct excerpt *excerpt, size_t index)
{
    const struct result *result = layout->result;
    struct column_layout slot = {.column = &result->columns.items[index],
                                 .index = index,
                                 .type = result_column_type(result, index)};
    for (size_t place = 0; place < excerpt->rows.count; place++) {
        const struct row *row = excerpt->rows.items[place];
        const struct cell *cell = result_cell(result, row, index);
        size_t width = index == layout->name_column ? decoration_width(layout, row, place) : 0;
        if (!column_holds_text(slot.type)) {
            struct cell_text text = cell_describe(result, row, index, layout->terminal->unicode);
            width = text_width(text.value);
            slot.aside_width =
                GREATER(slot.aside_width, *text.aside ? 1 + text_width(text.aside) : 0);
        } else if (cell->is_set) {
            width += text_width(cell->text);
        }
        slot.width = GREATER(slot.width, width);
    }
    if (index == layout->name_column)
        vector_for_each (guide, &layout->guides)
            slot.guide_width = GREATER(slot.guide_width, text_width(*guide));
    if (!result->no_header)
        slot.width = GREATER(slot.width, text_width(slot.column->title));
    slot.bar_width = slot.column->bar ? 1 + BAR_WIDTH : 0;
    return slot;
}

static size_t comfortable_width(const struct column_layout *slot)
{
    size_t enough = slot->type == COLUMN_NAME ? COMFORTABLE_NAME : COMFORTABLE_TEXT;
    return column_holds_text(slot->type) ? LESSER(slot->width, enough + slot->guide_width)
                                         : slot->width;
}

static size_t total_width(const struct table_layout *layout, bool at_comfort)
{
    size_t total = 0;
    vector_for_each (slot, &layout->slots)
        total += (total ? GAP : 0) + (at_comfort ? comfortable_width(slot) : slot->width) +
                 slot->aside_width + slot->bar_width;
    return total;
}

/* Drops the bar or the column that is missed least. */
static bool give_way(struct table_layout *layout)
{
    struct column_layout *chosen = NULL;
    int highest = 0;
    vector_for_each (slot, &layout->slots) {
        int priority = GREATER(slot->column->optional, slot->bar_width ? BAR_PRIORITY : 0);
        if (priority && priority >= highest) {
            highest = priority;
            chosen = slot;
        }
    }
    if (chosen && chosen->bar_width)
        chosen->bar_width = 0;
    else if (chosen)
        memmove(chosen, chosen + 1,
                (size_t)(layout->slots.items + --layout->slots.count - chosen) * sizeof *chosen);
    return chosen;
}

/* Narrows the text that has most to spare, and at last drops intervals. */
static bool squeeze(struct table_layout *layout, size_t excess)
{
    struct column_layout *widest = NULL, *with_aside = NULL;
    size_t most = 0;
    vector_for_each (slot, &layout->slots) {
        size_t own = slot->width - slot->guide_width;
        size_t claim = slot->type == COLUMN_NAME ? own * COMFORTABLE_TEXT : own * COMFORTABLE_NAME;
        if (column_holds_text(slot->type) && own > NARROWEST_TEXT && claim > most) {
            most = claim;
            widest = slot;
        }
        with_aside = slot->aside_width ? slot : with_aside;
    }
    if (with_aside && (!widest || most <= 12 * COMFORTABLE_TEXT))
        with_aside->aside_width = 0;
    else if (widest)
        widest->width -= GREATER(LESSER(excess, widest->width - widest->guide_width) / 8, 1);
    return widest || with_aside;
}

static void fit(struct table_layout *layout, size_t indent)
{
    if (layout->terminal->width == SIZE_MAX) {
        vector_for_each (slot, &layout->slots)
            slot->width = LESSER(slot->width, WIDEST_PADDING + slot->guide_width);
        return;
    }
    size_t room = layout->terminal->width - indent;
    while (total_width(layout, true) > room && give_way(layout))
        ;
    while (total_width(layout, false) > room && squeeze(layout, total_width(layout, false) - room))
        ;
    while (total_width(layout, false) > room && layout->slots.count > 1 &&
           vector_last(&layout->slots)->index != layout->name_column)
        layout->slots.count--;
}

/* Spaces are held back, so that no line ends in any. Returns the columns written. */
static size_t put(struct table_layout *layout, enum style style, const char *text)
{
    if (!*text)
        return 0;
    fprintf(layout->terminal->stream, "%*s", (int)layout->pending_spaces, "");
    layout->pending_spaces = 0;
    terminal_write(layout->terminal, style, text);
    return text_width(text);
}

static void pad(struct table_layout *layout, size_t used, size_t width)
{
    layout->pending_spaces += used < width ? width - used : 0;
}

static void put_text(struct table_layout *layout, const struct column_layout *slot,
                     const struct row *row, size_t place, enum style style)
{
    const struct cell *cell = result_cell(layout->result, row, slot->index);
    const char *text = cell->is_set ? cell->text : "";
    bool is_name = slot->index == layout->name_column;
    size_t used =
        is_name && layout->guides.count ? put(layout, STYLE_FAINT, layout->guides.items[place]) : 0;
    size_t room = layout->terminal->width == SIZE_MAX ? SIZE_MAX : slot->width - used;
    size_t suffix = is_name && row->suffix ? 1 + text_width(row->suffix) : 0;
    if (suffix + LESSER(text_width(text), 12) > room)
        suffix = 0;
    AUTO_FREE char *fitted = slot->type == COLUMN_NAME   ? text_fit_name(text, room - suffix)
                             : slot->type == COLUMN_PATH ? text_fit_path(text, room - suffix)
                                                         : text_fit(text, room - suffix);
    used += put(layout, style, fitted);
    if (suffix) {
        layout->pending_spaces++;
        used += 1 + put(layout, STYLE_FAINT, row->suffix);
    }
    pad(layout, used, slot->width);
}

static void put_number(struct table_layout *layout, const struct column_layout *slot,
                       const struct row *row, enum style style)
{
    const struct cell *cell = result_cell(layout->result, row, slot->index);
    struct cell_text text =
        cell_describe(layout->result, row, slot->index, layout->terminal->unicode);
    pad(layout, text_width(text.value), slot->width);
    put(layout, style, text.value);
    if (slot->aside_width) {
        layout->pending_spaces++;
        pad(layout, 1 + put(layout, STYLE_FAINT, text.aside), slot->aside_width);
    }
    if (slot->bar_width) {
        fprintf(layout->terminal->stream, "%*s", (int)layout->pending_spaces + 1, "");
        layout->pending_spaces = 0;
        terminal_bar(layout->terminal, cell->is_set ? cell->number / 100 : 0, BAR_WIDTH);
    }
}

static void put_header(struct table_layout *layout, size_t indent)
{
    layout->pending_spaces = indent;
    vector_for_each (slot, &layout->slots) {
        AUTO_FREE char *title = text_fit(slot->column->title, slot->width);
        bool is_left = column_holds_text(slot->type);
        pad(layout, text_width(title), is_left ? 0 : slot->width);
        pad(layout, put(layout, STYLE_FAINT, title), is_left ? slot->width : 0);
        layout->pending_spaces += slot->aside_width + slot->bar_width + GAP;
    }
    fputc('\n', layout->terminal->stream);
}

static void put_row(struct table_layout *layout, const struct row *row, size_t place, size_t indent)
{
    static const enum style styles[] = {[TONE_PLAIN] = STYLE_PLAIN,
                                        [TONE_FAINT] = STYLE_FAINT,
                                        [TONE_STRONG] = STYLE_BOLD,
                                        [TONE_GOOD] = STYLE_GREEN,
                                        [TONE_BAD] = STYLE_RED};
    layout->pending_spaces = indent;
    vector_for_each (slot, &layout->slots) {
        if (column_holds_text(slot->type))
            put_text(layout, slot, row, place, styles[row->tone]);
        else
            put_number(layout, slot, row, styles[row->tone]);
        layout->pending_spaces += GAP;
    }
    fputc('\n', layout->terminal->stream);
    AUTO_FREE char *margin = xformat("%*s", (int)indent + 4, "");
    if (row->detail)
        terminal_paragraph(layout->terminal, STYLE_PLAIN, margin, row->detail);
}

static size_t find_name_column(const struct result *result, const struct excerpt *excerpt)
{
    size_t first_text = SIZE_MAX;
    vector_for_each (column, &excerpt->columns) {
        if (result_column_type(result, *column) == COLUMN_NAME)
            return *column;
        if (column_holds_text(result_column_type(result, *column)))
            first_text = LESSER(first_text, *column);
    }
    return first_text;
}

void table_print(const struct terminal *terminal, const struct result *result,
                 const struct excerpt *excerpt, size_t indent)
{
    struct table_layout layout = {
        .terminal = terminal, .result = result, .name_column = find_name_column(result, excerpt)};
    bool drew_straight =
        result->is_tree &&
        tree_guides(excerpt, LESSER(terminal->width / 4, WIDEST_GUIDE), &layout.guides);
    vector_for_each (column, &excerpt->columns)
        vector_push(&layout.slots, measure(&layout, excerpt, *column));
    fit(&layout, indent);
    if (!result->no_header)
        put_header(&layout, indent);
    for (size_t place = 0; place < excerpt->rows.count && !ferror(terminal->stream); place++)
        put_row(&layout, excerpt->rows.items[place], place, indent);
    if (drew_straight)
        terminal_paragraph(terminal, STYLE_FAINT, "",
                           "A name with no branch of its own continues the chain above it.");
    vector_free(&layout.slots);
    strings_free(&layout.guides);
}
