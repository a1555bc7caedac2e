#include "analysis/code/listing/listing_text.h"

#include "analysis/code/listing/jump_arrows.h"
#include "base/system/file.h"
#include "query/numbers.h"

#include <inttypes.h>
#include <string.h>

enum {
    SHORT_LISTING = 60,
    CONTEXT = 3,
    TAB_WIDTH = 4,
    SOURCE_WIDTH = 56,
    SHARE_WIDTH = 7,
    DEEPEST_INDENT = 8,
};

#define WARM_SHARE 0.01
#define HOT_SHARE 0.1

struct widths {
    int amount;
    bool has_total;
    double heaviest;
};

static void widen(struct widths *widths, const struct listing_page *page, struct amount self,
                  struct amount total)
{
    widths->amount =
        GREATER(widths->amount, (int)text_width(number_amount(total.weight, page->unit).text));
    widths->amount =
        GREATER(widths->amount, (int)text_width(number_amount(self.weight, page->unit).text));
    widths->has_total |= total.weight > self.weight;
    widths->heaviest = GREATER(widths->heaviest, total.weight);
}

static bool is_warm(const struct listing_page *page, const struct widths *widths,
                    struct amount self, struct amount total)
{
    return total.weight > 3 * WARM_SHARE * widths->heaviest ||
           self.weight > WARM_SHARE * page->annotation->self.weight;
}

static enum style heat(const struct listing_page *page, struct amount self)
{
    double whole = page->annotation->self.weight;
    return self.weight > HOT_SHARE * whole    ? STYLE_RED
           : self.weight > WARM_SHARE * whole ? STYLE_YELLOW
                                              : STYLE_PLAIN;
}

static PRINTF_LIKE(3) void put(const struct listing_page *page, enum style style,
                               const char *format, ...)
{
    AUTO(buffer_free) struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    terminal_write(&page->terminal, style, buffer_text(&text));
}

static void end_line(const struct listing_page *page)
{
    fputc('\n', page->terminal.stream);
}

static void put_amount(const struct listing_page *page, enum style style, int width, double weight)
{
    struct number_text number =
        weight > 0 ? number_amount(weight, page->unit) : (struct number_text){""};
    put(page, style, "%*s%s ", width - (int)text_width(number.text), "", number.text);
}

static void put_share(const struct listing_page *page, struct amount self)
{
    if (self.weight > 0)
        put(page, heat(page, self), "%5.1f%% ", 100 * self.weight / page->annotation->self.weight);
    else
        put(page, STYLE_PLAIN, "%*s", SHARE_WIDTH, "");
}

static size_t costs_width(const struct widths *widths)
{
    return (size_t)(widths->amount + 1) * (1 + widths->has_total) + SHARE_WIDTH;
}

static void put_costs(const struct listing_page *page, const struct widths *widths,
                      struct amount self, struct amount total)
{
    put_share(page, self);
    put_amount(page, heat(page, self), widths->amount, self.weight);
    if (widths->has_total)
        put_amount(page, STYLE_PLAIN, widths->amount, total.weight);
}

static void put_cost_titles(const struct listing_page *page, const struct widths *widths)
{
    put(page, STYLE_FAINT, "%*s %*s ", SHARE_WIDTH - 1, "Share", widths->amount, "Self");
    if (widths->has_total)
        put(page, STYLE_FAINT, "%*s ", widths->amount, "Total");
}

static size_t room_after(const struct listing_page *page, size_t used)
{
    return page->terminal.width > used + 16 ? page->terminal.width - used : 16;
}

static char *without_tabs(const char *text)
{
    struct buffer plain = {0};
    for (; *text; text++)
        if (*text == '\t')
            buffer_printf(&plain, "%*s", (int)(TAB_WIDTH - plain.size % TAB_WIDTH), "");
        else
            buffer_append_byte(&plain, (uint8_t)*text);
    return buffer_take_text(&plain);
}

/* An inlined line says whose it is. */
static char *line_text(const struct annotated_line *line, bool indented)
{
    AUTO_FREE char *text = without_tabs(line->text ? line->text : "");
    const char *trimmed = text + strspn(text, " ");
    if (!line->depth)
        return line->text ? xstrdup(indented ? text : trimmed)
                          : xformat("(%s:%u)", path_base(line->file), line->number);
    AUTO_FREE char *name = text_fit_name(line->function, 40);
    int indent = indented ? 4 * (int)LESSER(line->depth, DEEPEST_INDENT) : 0;
    return xformat("%*s%s%s[%s, %s:%u]", indent, "", trimmed, *trimmed ? "  " : "", name,
                   path_base(line->file), line->number);
}

static void put_gap(const struct listing_page *page, size_t indent)
{
    put(page, STYLE_FAINT, "%*s…", (int)indent, "");
    end_line(page);
}

static bool *choose_lines(const struct listing_page *page, const struct widths *widths)
{
    const struct annotated_line *lines = page->annotation->lines.items;
    size_t count = page->annotation->lines.count;
    bool *shown = xcalloc(count + 1, sizeof *shown);
    AUTO(vector_free) struct VECTOR(size_t) own = {0};
    for (size_t i = 0; i < count; i++) {
        if (!lines[i].depth)
            vector_push(&own, i);
        else
            shown[i] = !page->fold || is_warm(page, widths, lines[i].self, lines[i].total);
    }
    for (size_t i = 0; i < own.count; i++) {
        const struct annotated_line *line = &lines[own.items[i]];
        if (page->fold && own.count > SHORT_LISTING && widths->heaviest > 0 &&
            !is_warm(page, widths, line->self, line->total))
            continue;
        for (size_t near = i - LESSER(i, CONTEXT); near <= i + CONTEXT && near < own.count; near++)
            shown[own.items[near]] = true;
    }
    return shown;
}

bool listing_source(const struct listing_page *page)
{
    struct widths widths = {.amount = 5};
    vector_for_each (line, &page->annotation->lines)
        widen(&widths, page, line->self, line->total);
    AUTO_FREE bool *shown = choose_lines(page, &widths);
    put_cost_titles(page, &widths);
    put(page, STYLE_FAINT, " Line  %s", page->annotation->lines.items[0].file);
    end_line(page);
    bool folded = false;
    const struct annotated_line *before = NULL;
    for (size_t i = 0; i < page->annotation->lines.count; i++) {
        const struct annotated_line *line = &page->annotation->lines.items[i];
        folded |= !shown[i];
        if (!shown[i])
            continue;
        if (!line->depth && before && strcmp(before->file, line->file) != 0) {
            put(page, STYLE_FAINT, "%*s%s", (int)costs_width(&widths) + 7, "", line->file);
            end_line(page);
        } else if (!line->depth && before && before->number + 1 != line->number && line->text) {
            put_gap(page, costs_width(&widths) + 4);
        }
        before = line->depth ? before : line;
        put_costs(page, &widths, line->self, line->total);
        if (line->depth)
            put(page, STYLE_PLAIN, "%7s", "");
        else
            put(page, STYLE_FAINT, "%5u  ", line->number);
        AUTO_FREE char *text = line_text(line, true);
        AUTO_FREE char *fitted = text_fit(text, room_after(page, costs_width(&widths) + 7));
        put(page, line->depth ? STYLE_CYAN : STYLE_PLAIN, "%s", fitted);
        end_line(page);
    }
    return folded;
}

/* Whole blocks, and the instruction before each, which may be the one that stalled. */
static bool *choose_instructions(const struct listing_page *page, const struct widths *widths)
{
    const struct annotated_instruction *all = page->annotation->instructions.items;
    size_t count = page->annotation->instructions.count;
    bool *shown = xcalloc(count + 1, sizeof *shown);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct amount self = {0}, total = {0};
        do {
            amount_add(&self, all[end].self);
            amount_add(&total, all[end].total);
        } while (++end < count && !all[end].starts_block);
        if (!page->fold || count <= SHORT_LISTING || is_warm(page, widths, self, total))
            for (size_t i = first - (first > 0); i < end; i++)
                shown[i] = true;
    }
    return shown;
}

static void put_line_beside(const struct listing_page *page, int32_t index, size_t width)
{
    const struct annotated_line *line = index < 0 ? NULL : &page->annotation->lines.items[index];
    AUTO_FREE char *text = line ? line_text(line, false) : xstrdup("");
    AUTO_FREE char *fitted = text_fit(text, width);
    put_share(page, line ? line->self : (struct amount){0});
    if (line)
        put(page, STYLE_FAINT, "%5u  ", line->number);
    put(page, line && line->depth ? STYLE_CYAN : STYLE_PLAIN, "%s%*s", fitted,
        (int)(width - text_width(fitted)) + (line ? 0 : 7), "");
    put(page, STYLE_FAINT, " │");
}

static void put_instruction(const struct listing_page *page,
                            const struct annotated_instruction *instruction, bool with_place,
                            size_t room)
{
    AUTO_FREE char *label = instruction->label ? text_fit_name(instruction->label, 60) : NULL;
    AUTO_FREE char *text =
        label ? xformat("%s <%s>", instruction->text, label) : xstrdup(instruction->text);
    AUTO_FREE char *fitted = text_fit(text, room);
    put(page, heat(page, instruction->self), "%s", fitted);
    size_t column = GREATER(text_width(fitted) + 2, 40);
    if (with_place && instruction->file && column + 12 < room) {
        AUTO_FREE char *place = xformat("%s:%u", path_base(instruction->file), instruction->line);
        AUTO_FREE char *cut = text_fit_path(place, room - column);
        put(page, STYLE_FAINT, "%*s%s", (int)(column - text_width(fitted)), "", cut);
    }
    end_line(page);
}

bool listing_assembly(const struct listing_page *page, bool beside_source)
{
    const struct annotation *annotation = page->annotation;
    struct widths widths = {.amount = 5};
    vector_for_each (instruction, &annotation->instructions)
        widen(&widths, page, instruction->self, instruction->total);
    AUTO_FREE bool *shown = choose_instructions(page, &widths);
    AUTO(strings_free) struct strings margins = {0};
    jump_arrows(annotation, shown, page->terminal.unicode, &margins);
    int digits =
        GREATER(snprintf(NULL, 0, "%" PRIx64, vector_last(&annotation->instructions)->address), 7);
    size_t used = costs_width(&widths) + (size_t)digits + text_width(margins.items[0]) + 3;
    size_t source_width = LESSER(SOURCE_WIDTH, room_after(page, used + 16) / 2);
    if (beside_source) {
        put(page, STYLE_FAINT, " Share  Line  %-*s │", (int)source_width, "Source");
        used += source_width + 16;
    }
    put_cost_titles(page, &widths);
    put(page, STYLE_FAINT, " %*s %*s Instruction", digits, "Address",
        (int)text_width(margins.items[0]), "");
    end_line(page);

    bool folded = false;
    const struct annotated_instruction *before = NULL;
    for (size_t i = 0; i < annotation->instructions.count; i++) {
        const struct annotated_instruction *instruction = &annotation->instructions.items[i];
        folded |= !shown[i];
        if (!shown[i])
            continue;
        if (before && (instruction->follows_gap || before + 1 != instruction))
            put_gap(page, used);
        bool new_line = !before || before->line_index != instruction->line_index;
        if (beside_source)
            put_line_beside(page, new_line ? instruction->line_index : -1, source_width);
        put_costs(page, &widths, instruction->self, instruction->total);
        put(page, STYLE_FAINT, " %*" PRIx64 " ", digits, instruction->address);
        put(page, STYLE_CYAN, "%s ", margins.items[i]);
        put_instruction(page, instruction, new_line && !beside_source, room_after(page, used));
        before = instruction;
    }
    return folded;
}
