/* The two ways of `dwell top` to show each second's window: on the whole screen, or printed one
 * after another. Either runs as the display of dwell's front. */
#pragma once

#include "cli/top/feed.h"
#include "cli/top/held_output.h"
#include "cli/top/window.h"
#include "job/display.h"
#include "query/query.h"
#include "table/print/terminal.h"

enum {
    TOP_TICK_MS = 50 /* how often the front's notes and the terminal's size are looked at */
};

struct top {
    struct display display;
    struct feed feed;
    struct top_window window;
    struct error *error; /* that ended the display */

    int output, input; /* copies of the standard ones */
    struct query_options query;
    const char *view, *format; /* for printing; both may be NULL */
    struct terminal printer;   /* what the output can show; it has no stream */
    const char *path;          /* whose snapshots are saved */
    bool has_program;
    struct held_output held; /* for the screen */
};

void top_run_printing(struct display *display);
void top_run_screen(struct display *display);

/* Prints the window once. */
MUST_USE struct error *top_print(const struct top *top);
