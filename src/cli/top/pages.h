/* What `dwell top` shows of a window. Each page is made of the views of `dwell report`. */
#pragma once

#include "cli/top/sheet.h"
#include "query/query.h"

enum top_page {
    TOP_OVERVIEW,
    TOP_FUNCTIONS,
    TOP_WAITS,
    TOP_THREADS,
    TOP_PROCESSES,
    TOP_STALLS,
    TOP_MEMORY,
    TOP_WHY,
    TOP_OUTPUT, /* it and the help need no window */
    /* The pages above have tabs. */
    TOP_HELP,
    /* These are of the function that the query's `from` names. */
    TOP_CALLERS,
    TOP_CALLEES,
    TOP_SOURCE,
};

/* One line: what is recorded, and the window's totals. */
void page_add_heading(struct sheet *sheet, const struct profile *window);

/* The overview fills `height` lines, or with 0 takes as many as suit a log. Other pages may need
 * more. What keeps a page from being made is said on it. */
void page_add(struct sheet *sheet, enum top_page page, const struct profile *window,
              const struct query_options *options, size_t height);

/* The end of what a program wrote, without its escape codes. */
void page_add_output(struct sheet *sheet, const char *output, size_t size);
