/* Runs the live view, and shares the terminal with the shell and with the program. */
#include "cli/top/top.h"

#include "cli/top/browser.h"

#include <poll.h>
#include <unistd.h>

struct live_view {
    struct top *top;
    struct browser browser;
    struct buffer waiting; /* the newest window, while the view is paused or hidden */
    size_t output_size;    /* when the view was last drawn */
    bool is_shown, has_keys, is_over;
};

/* A terminal that is not the controlling one has no job control. */
static bool is_in_foreground(const struct top *top)
{
    pid_t group = tcgetpgrp(top->output);
    return group < 0 || group == getpgrp();
}

static void hide(struct live_view *view)
{
    if (view->is_shown)
        screen_leave();
    view->is_shown = false;
    held_output_hold(&view->top->held, false);
    view->top->display.has_terminal = false;
}

/* Returns whether the view has just appeared. */
static bool share_terminal(struct live_view *view)
{
    struct top *top = view->top;
    top->display.has_terminal = true;
    if (top->display.must_yield || !is_in_foreground(top) ||
        (top->held.is_held && held_output_is_filling(&top->held))) {
        hide(view);
        return false;
    }
    if (view->is_shown)
        return false;
    held_output_hold(&top->held, true);
    screen_enter();
    return view->is_shown = true;
}

static bool follow_size(struct live_view *view)
{
    struct screen_size size = screen_measure(), before = view->browser.size;
    view->browser.size = size;
    if (size.width == before.width && size.height == before.height)
        return false;
    held_output_follow_size(&view->top->held);
    return true;
}

static bool shows_new_output(struct live_view *view)
{
    size_t before = view->output_size;
    held_output_text(&view->top->held, &view->output_size);
    return view->output_size != before && (vector_last(&view->browser.places)->page == TOP_OUTPUT ||
                                           !view->top->window.profile.store);
}

static struct error *take_window(struct live_view *view)
{
    AUTO(buffer_free) struct buffer recording = {0};
    TRY(feed_take(&view->top->feed, &recording));
    view->is_over = !recording.size;
    if (recording.size) {
        struct buffer old = view->waiting;
        view->waiting = recording;
        recording = old;
    }
    return NULL;
}

/* Returns whether there were any. */
static bool take_keys(struct live_view *view)
{
    bool any = false;
    for (int key; !view->browser.has_quit && (key = screen_key()) != SCREEN_NO_KEY; any = true)
        browser_press(&view->browser, key);
    return any;
}

static struct error *show_until_over(struct live_view *view)
{
    struct top *top = view->top;
    struct browser *browser = &view->browser;
    while (!view->is_over && !browser->has_quit) {
        bool must_end = top->display.must_end;
        struct pollfd polled[] = {
            {top->feed.reader, POLLIN, 0},
            {view->is_shown && view->has_keys ? top->input : -1, POLLIN, 0},
        };
        poll(polled, LENGTH(polled), must_end ? 0 : TOP_TICK_MS);
        view->is_over = must_end;
        if (polled[0].revents)
            TRY(take_window(view));
        if (view->is_over || must_end)
            continue;
        browser->is_stale |= share_terminal(view);
        if (!view->is_shown)
            continue;
        browser->is_stale |= follow_size(view);
        browser->is_stale |= shows_new_output(view);
        bool was_pressed = (polled[1].revents & POLLIN) && take_keys(view);
        view->has_keys &= !(polled[1].revents & ~POLLIN);
        if (view->waiting.size && !browser->is_paused) {
            TRY(top_window_load(&top->window, &view->waiting));
            browser->is_stale = true;
        }
        if (browser->is_stale || was_pressed)
            browser_draw(browser);
    }
    return NULL;
}

/* What is typed after the view has closed is the program's again. */
static void pass_input_on(struct top *top)
{
    for (bool has_input = top->held.takes_input; !top->display.must_end;) {
        struct pollfd polled = {has_input && is_in_foreground(top) ? top->input : -1, POLLIN, 0};
        poll(&polled, 1, TOP_TICK_MS);
        held_output_follow_size(&top->held);
        char line[4096];
        ssize_t size = polled.revents == POLLIN ? read(top->input, line, sizeof line) : -1;
        if (size >= 0)
            held_output_type(&top->held, line, (size_t)size);
        has_input &= !(polled.revents & ~POLLIN);
    }
}

/* A view that closes by itself leaves its last window behind, as a brief program has no other. */
static struct error *print_last(struct live_view *view)
{
    struct top *top = view->top;
    if (view->waiting.size)
        TRY(top_window_load(&top->window, &view->waiting));
    return top->window.profile.store ? top_print(top) : NULL;
}

void top_run_screen(struct display *display)
{
    struct top *top = (struct top *)display;
    struct live_view view = {top, .has_keys = true,
                             .browser = {&top->window, &top->held, &top->query, .path = top->path}};
    browser_open(&view.browser);
    top->error = show_until_over(&view);
    feed_close(&top->feed);
    hide(&view);
    if (!top->error && !view.browser.has_quit && !display->is_interrupted)
        top->error = print_last(&view);
    vector_for_each (path, &view.browser.saved)
        fprintf(stderr, "dwell: wrote %s. Read it with dwell report, explain or view.\n", *path);
    if (view.browser.has_quit && top->has_program)
        fputs("dwell: the program runs on, unrecorded, until it ends or Ctrl-C.\n", stderr);
    browser_close(&view.browser);
    buffer_free(&view.waiting);
    if (top->has_program)
        pass_input_on(top);
    held_output_close(&top->held);
}
