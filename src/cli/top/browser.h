/* The state of the live view: which page it shows, and what the keys do. */
#pragma once

#include "cli/top/held_output.h"
#include "cli/top/pages.h"
#include "cli/top/screen.h"
#include "cli/top/window.h"

/* A page, and how it is looked at. */
struct top_place {
    enum top_page page;
    char *function, *thread, *process, *search;
    const char *metric;
    bool by_total;
    size_t cursor, first_shown; /* lines of the page */
    bool has_moved;             /* so the cursor stays with its row, and not at the top */
};

enum top_prompt {
    PROMPT_NONE,
    PROMPT_SEARCH,
    PROMPT_INPUT, /* a line for the program */
};

struct browser {
    const struct top_window *window;
    const struct held_output *output;
    const struct query_options *options; /* from the command line */
    const char *path;                    /* whose snapshots are saved */

    struct VECTOR(
        struct top_place) places; /* the last is shown; Escape returns to the one before */
    struct sheet heading, sheet;
    struct screen_size size;
    bool is_stale; /* the sheets must be made again */
    bool is_paused, has_quit;
    enum top_prompt prompt;
    struct buffer typed;
    char *message;        /* shown until the next key */
    struct strings saved; /* paths */
};

/* The first four members must be set. */
void browser_open(struct browser *browser);
void browser_close(struct browser *browser);
void browser_press(struct browser *browser, int key);

/* In draw.c. */
void browser_draw(struct browser *browser);
/* The lines that a page has for itself. */
size_t browser_page_height(const struct browser *browser);
/* Makes the sheets again if they are stale. */
void browser_refresh(struct browser *browser);
/* NULL on a page without rows. */
const struct sheet_line *browser_selected(const struct browser *browser);
