#include "cli/top/browser.h"

#include "cli/top/feed.h"

#include <limits.h>
#include <string.h>

enum {
    LONGEST_TYPED = 1000,
    FAR = 1 << 20, /* lines */
};

static char *copy_of(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

static void replace(char **text, char *other)
{
    free(*text);
    *text = other;
}

static void place_free(struct top_place *place)
{
    free(place->function);
    free(place->thread);
    free(place->process);
    free(place->search);
}

void browser_open(struct browser *browser)
{
    vector_push(&browser->places, (struct top_place){.metric = browser->options->metric});
    browser->is_stale = true;
}

void browser_close(struct browser *browser)
{
    vector_for_each (place, &browser->places)
        place_free(place);
    vector_free(&browser->places);
    sheet_close(&browser->heading);
    sheet_close(&browser->sheet);
    buffer_free(&browser->typed);
    free(browser->message);
    strings_free(&browser->saved);
}

/* The rows of the old page say nothing of where the cursor is on the new one. */
static void turn_page(struct browser *browser)
{
    sheet_close(&browser->sheet);
    browser->is_stale = true;
}

/* It keeps the choice of threads and the metric. */
static struct top_place *go_to(struct browser *browser, enum top_page page)
{
    const struct top_place *from = vector_last(&browser->places);
    vector_push(&browser->places,
                (struct top_place){page, .thread = copy_of(from->thread),
                                   .process = copy_of(from->process), .metric = from->metric});
    return vector_last(&browser->places);
}

static void choose_tab(struct browser *browser, int tab)
{
    struct top_place place = *go_to(browser, (enum top_page)((tab + TOP_HELP) % TOP_HELP));
    browser->places.count--;
    place.metric = browser->places.items->metric;
    vector_for_each (old, &browser->places)
        place_free(old);
    browser->places.count = 0;
    vector_push(&browser->places, place);
    turn_page(browser);
}

static void go_back(struct browser *browser)
{
    struct top_place *place = vector_last(&browser->places);
    if (place->search) {
        replace(&place->search, NULL);
    } else if (browser->places.count > 1) {
        place_free(place);
        browser->places.count--;
    } else {
        replace(&place->thread, NULL);
        replace(&place->process, NULL);
    }
    turn_page(browser);
}

static void open_function(struct browser *browser, enum top_page page)
{
    const struct sheet_line *row = browser_selected(browser);
    const char *function = row && row->subject == SUBJECT_FUNCTION
                               ? row->key
                               : vector_last(&browser->places)->function;
    if (!function)
        return;
    struct top_place *place = go_to(browser, page);
    place->function = xstrdup(function);
    place->metric = row && row->metric ? row->metric : place->metric;
    turn_page(browser);
}

static void open_row(struct browser *browser)
{
    const struct sheet_line *row = browser_selected(browser);
    if (vector_last(&browser->places)->page == TOP_OUTPUT && browser->output->takes_input) {
        browser->prompt = PROMPT_INPUT;
    } else if (row && row->subject == SUBJECT_FUNCTION) {
        open_function(browser, TOP_CALLERS);
    } else if (row) {
        struct top_place *place = go_to(browser, TOP_OVERVIEW);
        replace(row->subject == SUBJECT_THREAD ? &place->thread : &place->process,
                xstrdup(row->key));
        turn_page(browser);
    }
}

/* By rows. Past the last row that way, or on a page without any, it scrolls. */
static void move(struct browser *browser, long steps)
{
    struct top_place *place = vector_last(&browser->places);
    long count = (long)browser->sheet.lines.count, step = steps < 0 ? -1 : 1;
    for (long at = (long)place->cursor + step; steps && at >= 0 && at < count; at += step)
        if (browser->sheet.lines.items[at].subject) {
            place->cursor = (size_t)at;
            steps -= step;
        }
    long last = GREATER(count - (long)browser_page_height(browser), 0);
    place->first_shown = (size_t)GREATER(LESSER((long)place->first_shown + steps, last), 0);
    /* The output follows its end again once it is scrolled there. */
    place->has_moved = place->page != TOP_OUTPUT || (long)place->first_shown < last;
}

static void save(struct browser *browser)
{
    if (!browser->window->profile.store)
        return;
    AUTO_FREE char *path = feed_snapshot_path(browser->path);
    AUTO_ERROR struct error *error = top_window_save(browser->window, path);
    browser->message = error ? xformat("Not saved: %s", error->message)
                             : xformat("Saved these seconds as %s", path);
    if (!error)
        vector_push(&browser->saved, TAKE(path));
}

static void edit_typed(struct buffer *typed, int key)
{
    char bytes[MB_LEN_MAX];
    if (key == SCREEN_BACKSPACE) {
        while (typed->size && (typed->data[--typed->size] & 0xc0) == 0x80)
            continue;
    } else if (key >= ' ' && key < SCREEN_UP && typed->size < LONGEST_TYPED) {
        int size = wctomb(bytes, key);
        buffer_append(typed, bytes, (size_t)GREATER(size, 0));
    }
}

static void press_in_prompt(struct browser *browser, int key)
{
    struct buffer *typed = &browser->typed;
    edit_typed(typed, key);
    if (browser->prompt == PROMPT_SEARCH) {
        struct top_place *place = vector_last(&browser->places);
        replace(&place->search,
                typed->size && key != SCREEN_ESCAPE ? xstrdup(buffer_text(typed)) : NULL);
        place->has_moved = false;
        turn_page(browser);
    } else if (key == SCREEN_ENTER) {
        buffer_append_byte(typed, '\n');
        held_output_type(browser->output, buffer_text(typed), typed->size);
    }
    if (key == SCREEN_ENTER || key == SCREEN_ESCAPE) {
        browser->prompt = PROMPT_NONE;
        typed->size = 0;
    }
}

static long steps_of(const struct browser *browser, int key)
{
    long page = (long)GREATER(browser_page_height(browser), 2) - 1;
    return key == SCREEN_UP || key == 'k'     ? -1
           : key == SCREEN_DOWN || key == 'j' ? 1
           : key == SCREEN_PAGE_UP            ? -page
           : key == SCREEN_PAGE_DOWN          ? page
           : key == SCREEN_HOME               ? -FAR
           : key == SCREEN_END                ? FAR
                                              : 0;
}

void browser_press(struct browser *browser, int key)
{
    replace(&browser->message, NULL);
    if (browser->prompt) {
        press_in_prompt(browser, key);
        return;
    }
    browser_refresh(browser);
    struct top_place *place = vector_last(&browser->places);
    switch (key) {
    case 'q':
        browser->has_quit = true;
        break;
    case 'p':
    case ' ':
        browser->is_paused = !browser->is_paused;
        break;
    case 's':
        save(browser);
        break;
    case SCREEN_ENTER:
    case SCREEN_RIGHT:
        open_row(browser);
        break;
    case 'c':
    case 'e':
    case 'a':
        open_function(browser, key == 'c' ? TOP_CALLERS : key == 'e' ? TOP_CALLEES : TOP_SOURCE);
        break;
    case SCREEN_ESCAPE:
    case SCREEN_LEFT:
    case SCREEN_BACKSPACE:
        go_back(browser);
        break;
    case '\t':
    case SCREEN_BACK_TAB:
        choose_tab(browser, (int)browser->places.items->page + (key == '\t' ? 1 : -1));
        break;
    case '/':
        browser->prompt = PROMPT_SEARCH;
        break;
    case 't':
        place->by_total = !place->by_total;
        turn_page(browser);
        break;
    case 'w':
        place->metric = place->metric && !strcmp(place->metric, METRIC_WALL)
                            ? browser->options->metric
                            : METRIC_WALL;
        turn_page(browser);
        break;
    case '?':
    case 'h':
        if (place->page != TOP_HELP)
            go_to(browser, TOP_HELP);
        turn_page(browser);
        break;
    default:
        if (key >= '1' && key < '1' + TOP_HELP)
            choose_tab(browser, key - '1');
        else if (steps_of(browser, key))
            move(browser, steps_of(browser, key));
    }
}
