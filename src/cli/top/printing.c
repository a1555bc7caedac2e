#include "cli/top/top.h"

#include "analysis/critical/metric.h"
#include "base/system/file.h"
#include "cli/top/pages.h"
#include "report/views.h"

#include <errno.h>
#include <poll.h>

static struct error *add_view(const struct top *top, struct sheet *sheet)
{
    const struct terminal *terminal = &sheet->terminal;
    struct print_options print = {top->format, .color = terminal->color ? "always" : "never",
                                  .width = terminal->width == SIZE_MAX ? 0 : (long)terminal->width,
                                  .limit = top->query.limit};
    struct query_options options = top->query;
    options.all_rows = !print_is_for_people(&print);
    AUTO(query_close) struct query query = {0};
    TRY(query_open_any(&query, &top->window.profile, &options));
    AUTO(result_free) struct result result = {0};
    TRY(view_build(top->view ? top->view : "summary", &query, &result));
    return result_print(&result, &print, terminal->stream);
}

/* It writes to the descriptor, since exit() would wait for a stream that is stuck. */
struct error *top_print(const struct top *top)
{
    AUTO(sheet_close) struct sheet sheet;
    sheet_open(&sheet, top->printer);
    bool is_text = !top->format || !strcmp(top->format, "text");
    if (is_text)
        page_add_heading(&sheet, &top->window.profile);
    if (is_text && !top->view) {
        page_add(&sheet, TOP_OVERVIEW, &top->window.profile, &top->query, 0);
    } else {
        /* Another second may have the thread or function that this one lacks. */
        struct error *error = add_view(top, &sheet);
        if (error)
            error_report(error, 0);
        sheet_take(&sheet);
    }
    if (is_text)
        sheet_blank(&sheet);
    AUTO(buffer_free) struct buffer text = {0};
    vector_for_each (line, &sheet.lines)
        buffer_printf(&text, "%s\n", line->text);
    return file_write_all(top->output, text.data, text.size)
               ? NULL
               : error_errno("cannot write to standard output");
}

static struct error *print_each(struct top *top)
{
    for (;;) {
        bool is_over = top->display.must_end;
        if (poll(&(struct pollfd){top->feed.reader, POLLIN, 0}, 1, is_over ? 0 : TOP_TICK_MS) < 1) {
            if (is_over)
                return NULL;
            continue;
        }
        AUTO(buffer_free) struct buffer recording = {0};
        TRY(feed_take(&top->feed, &recording));
        if (!recording.size)
            return NULL;
        TRY(top_window_load(&top->window, &recording));
        TRY(top_print(top));
    }
}

void top_run_printing(struct display *display)
{
    struct top *top = (struct top *)display;
    top->error = print_each(top);
    /* The reader has seen enough. */
    if (top->error && top->error->code == EPIPE)
        error_free(TAKE(top->error));
    feed_close(&top->feed);
}
