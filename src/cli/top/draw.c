/* Puts the live view on the screen: the heading, the tabs, a page, and two lines at the foot. */
#include "cli/top/browser.h"

#include <string.h>

enum {
    LINES_ABOVE = 2,
    LINES_BELOW = 2,
    NARROWEST = 20,
    TABS_WIDTH = 76,
    LAST_KEYS_WIDTH = 14,
};

static const char *const page_names[] = {
    [TOP_OVERVIEW] = "Top",    [TOP_FUNCTIONS] = "Functions",
    [TOP_WAITS] = "Waits",     [TOP_THREADS] = "Threads",
    [TOP_PROCESSES] = "Procs", [TOP_STALLS] = "Stalls",
    [TOP_MEMORY] = "Memory",   [TOP_WHY] = "Why",
    [TOP_OUTPUT] = "Output",   [TOP_HELP] = "Keys",
    [TOP_CALLERS] = "Callers", [TOP_CALLEES] = "Callees",
    [TOP_SOURCE] = "Source",
};

static void add_help(struct sheet *sheet)
{
    static const char *const keys[][2] = {
        {"1 to 9, Tab", "Choose a page"},
        {"Up, Down", "Choose a row; also j, k, Page Up, Page Down, Home and End"},
        {"Enter, c", "A function's callers. Enter on a thread or process shows only that"},
        {"e", "Its callees"},
        {"a", "Its source and assembly"},
        {"Esc, Left", "Back"},
        {"/", "Show only the names that hold a text"},
        {"t", "Sort functions by their total, with callees"},
        {"w", "Rank by wall time, running or waiting, in place of CPU time"},
        {"p, Space", "Pause the view. Recording goes on"},
        {"s", "Save the seconds on the screen as a recording"},
        {"q", "Close the view. The program runs on"},
    };
    for (size_t i = 0; i < LENGTH(keys); i++) {
        AUTO_FREE char *prefix = xformat("%-13s", keys[i][0]);
        terminal_paragraph(&sheet->terminal, STYLE_PLAIN, prefix, keys[i][1]);
    }
    sheet_take(sheet);
}

size_t browser_page_height(const struct browser *browser)
{
    return GREATER(browser->size.height, LINES_ABOVE + LINES_BELOW + 1) - LINES_ABOVE - LINES_BELOW;
}

const struct sheet_line *browser_selected(const struct browser *browser)
{
    size_t cursor = vector_last(&browser->places)->cursor;
    return cursor < browser->sheet.lines.count && browser->sheet.lines.items[cursor].subject
               ? &browser->sheet.lines.items[cursor]
               : NULL;
}

static void open_sheet(const struct browser *browser, struct sheet *sheet)
{
    sheet_close(sheet);
    sheet_open(sheet, (struct terminal){.width = GREATER(browser->size.width, NARROWEST),
                                        .color = true,
                                        .unicode = screen_has_unicode()});
}

static void fill_page(struct browser *browser, const struct top_place *place)
{
    struct query_options options = *browser->options;
    options.metric = place->metric;
    options.from = place->function;
    options.search = place->search;
    options.thread = place->thread ? place->thread : options.thread;
    options.process = place->process ? place->process : options.process;
    options.sort = place->page > TOP_FUNCTIONS ? NULL : place->by_total ? "total" : options.sort;
    const struct profile *window = &browser->window->profile;
    size_t size;
    const char *output = held_output_text(browser->output, &size);
    if (place->page == TOP_HELP)
        add_help(&browser->sheet);
    else if (place->page == TOP_OUTPUT || !window->store)
        page_add_output(&browser->sheet, output, size);
    else
        page_add(&browser->sheet, place->page, window, &options, browser_page_height(browser));
    if (place->page == TOP_OUTPUT && !size)
        sheet_paragraph(&browser->sheet, STYLE_FAINT,
                        "What is written to the terminal shows here, and stays when you leave.");
}

/* The nearest row that is `like` the given one, or else the nearest of any kind. */
static size_t find_row(const struct sheet *sheet, size_t near, const struct sheet_line *like)
{
    size_t best = 0, least = SIZE_MAX;
    for (size_t at = 0; at < sheet->lines.count; at++) {
        const struct sheet_line *line = &sheet->lines.items[at];
        bool is_same = like->key && line->subject == like->subject &&
                       line->metric == like->metric && !strcmp(line->key, like->key);
        size_t distance = GREATER(at, near) - LESSER(at, near) + (is_same ? 0 : sheet->lines.count);
        if (line->subject && distance < least) {
            least = distance;
            best = at;
        }
    }
    return best;
}

void browser_refresh(struct browser *browser)
{
    if (!browser->is_stale)
        return;
    browser->is_stale = false;
    struct top_place *place = vector_last(&browser->places);
    const struct sheet_line *selected = place->has_moved ? browser_selected(browser) : NULL;
    struct sheet_line before = selected ? *selected : (struct sheet_line){0};
    AUTO_FREE char *key = before.key = selected ? xstrdup(selected->key) : NULL;

    open_sheet(browser, &browser->heading);
    if (browser->window->profile.store)
        page_add_heading(&browser->heading, &browser->window->profile);
    else
        sheet_paragraph(&browser->heading, STYLE_BOLD, "Recording the first second…");
    open_sheet(browser, &browser->sheet);
    fill_page(browser, place);

    place->cursor = find_row(&browser->sheet, place->has_moved ? place->cursor : 0, &before);
    size_t count = browser->sheet.lines.count, height = browser_page_height(browser);
    size_t last = GREATER(count, height) - height;
    place->first_shown =
        place->page == TOP_OUTPUT && !place->has_moved ? last : LESSER(place->first_shown, last);
}

static void write_tabs(const struct browser *browser, const struct terminal *terminal)
{
    for (enum top_page page = 0; page < TOP_HELP; page++) {
        bool is_chosen = page == browser->places.items->page;
        AUTO_FREE char *number = xformat("%s%d ", page ? " " : "", page + 1);
        terminal_write(terminal, STYLE_CYAN, number);
        if (is_chosen || terminal->width >= TABS_WIDTH)
            terminal_write(terminal, is_chosen ? STYLE_REVERSE : STYLE_PLAIN, page_names[page]);
    }
}

/* How this page differs from its tab, and then the whole name of the chosen row. */
static void write_status(const struct browser *browser, const struct terminal *terminal)
{
    const struct top_place *place = vector_last(&browser->places);
    const char *const marks[][2] = {
        {"PAUSED", browser->is_paused ? "" : NULL},
        {page_names[place->page], place->page >= TOP_HELP ? "" : NULL},
        {"process ", place->process},
        {"thread ", place->thread},
        {"by ", place->metric},
        {"by total", place->by_total ? "" : NULL},
        {"/", place->search},
    };
    size_t used = 0;
    for (size_t i = 0; i < LENGTH(marks); i++) {
        if (!marks[i][1])
            continue;
        AUTO_FREE char *mark = xformat("%s%s", marks[i][0], marks[i][1]);
        terminal_write(terminal, STYLE_REVERSE, mark);
        terminal_write(terminal, STYLE_PLAIN, " ");
        used += text_width(mark) + 1;
    }
    const struct sheet_line *row = browser_selected(browser);
    AUTO_FREE char *about = text_fit(row               ? row->about
                                     : place->function ? place->function
                                                       : "",
                                     GREATER(terminal->width, used + NARROWEST) - used);
    terminal_write(terminal, STYLE_FAINT, about);
}

static void write_keys(const struct browser *browser, const struct terminal *terminal)
{
    const struct top_place *place = vector_last(&browser->places);
    const struct sheet_line *row = browser_selected(browser);
    bool has_function = row && row->subject == SUBJECT_FUNCTION;
    bool can_return = browser->places.count > 1 || place->search || place->thread || place->process;
    const char *const keys[][2] = {
        {"Enter", has_function                                                ? "callers"
                  : row                                                       ? "only this"
                  : place->page == TOP_OUTPUT && browser->output->takes_input ? "type a line"
                                                                              : NULL},
        {"a", has_function ? "source" : NULL},
        {"Esc", can_return ? "back" : NULL},
        {"/", row ? "find" : NULL},
        {"p", browser->is_paused ? "resume" : "pause"},
        {"s", "save"},
        {"?", "keys"},
        {"q", "quit"},
    };
    size_t used = 0;
    for (size_t i = 0; i < LENGTH(keys); i++) {
        size_t width = keys[i][1] ? strlen(keys[i][0]) + strlen(keys[i][1]) + 3 : 0;
        /* The last two are never left out. */
        if (!width || (i + 2 < LENGTH(keys) && used + width + LAST_KEYS_WIDTH > terminal->width))
            continue;
        AUTO_FREE char *meaning = xformat(" %s  ", keys[i][1]);
        terminal_write(terminal, STYLE_CYAN, keys[i][0]);
        terminal_write(terminal, STYLE_PLAIN, meaning);
        used += width;
    }
}

static void write_prompt(struct browser *browser, const struct terminal *terminal)
{
    const char *question = browser->prompt == PROMPT_SEARCH ? "Find: " : "Send: ";
    AUTO_FREE char *typed =
        text_fit_path(buffer_text(&browser->typed), terminal->width - strlen(question) - 1);
    terminal_write(terminal, STYLE_CYAN, question);
    terminal_write(terminal, STYLE_PLAIN, typed);
    terminal_write(terminal, STYLE_REVERSE, " ");
}

void browser_draw(struct browser *browser)
{
    browser_refresh(browser);
    struct top_place *place = vector_last(&browser->places);
    size_t height = browser_page_height(browser);
    const struct sheet_line *selected = browser_selected(browser);
    if (selected && place->cursor < place->first_shown)
        place->first_shown = place->cursor;
    if (selected && place->cursor >= place->first_shown + height)
        place->first_shown = place->cursor + 1 - height;

    AUTO(sheet_close) struct sheet frame = {0};
    open_sheet(browser, &frame);
    write_tabs(browser, &frame.terminal);
    fputc('\n', frame.terminal.stream);
    write_status(browser, &frame.terminal);
    fputc('\n', frame.terminal.stream);
    if (browser->prompt)
        write_prompt(browser, &frame.terminal);
    else if (browser->message)
        terminal_write(&frame.terminal, STYLE_YELLOW, browser->message);
    else
        write_keys(browser, &frame.terminal);
    sheet_take(&frame);

    screen_erase();
    screen_put(0, browser->heading.lines.items->text, false);
    screen_put(1, frame.lines.items[0].text, false);
    for (size_t i = 0; i < height && place->first_shown + i < browser->sheet.lines.count; i++) {
        const struct sheet_line *line = &browser->sheet.lines.items[place->first_shown + i];
        screen_put(LINES_ABOVE + i, line->text, line == selected);
    }
    for (size_t i = 1; i < frame.lines.count; i++)
        screen_put(LINES_ABOVE + height + i - 1, frame.lines.items[i].text, false);
    screen_show();
}
