/* A thread of the front (front.h) that shows the recording while it is under way. It may block on
 * a slow terminal, so the front only leaves it notes, and never waits for it without a limit. */
#pragma once

#include "base/error.h"

#include <pthread.h>

struct display {
    void (*run)(struct display *display);

    /* The front sets these, and `run` looks at them many times a second. */
    _Atomic bool must_yield; /* the front is about to stop, so the shell needs the terminal */
    _Atomic bool is_interrupted;
    _Atomic bool must_end; /* the recorder is gone */

    /* `run` sets this before it looks at `must_yield`, and clears it when the terminal is as it
     * was. */
    _Atomic bool has_terminal;

    pthread_t thread;
    bool is_running; /* after the front's end too, if the thread was stuck */
};

MUST_USE struct error *display_start(struct display *display);
/* Waits for the terminal to be given up. `display` may be NULL for both. */
void display_yield(struct display *display);
void display_resume(struct display *display);
/* Asks for the end, and says whether it has come. */
bool display_finish(struct display *display);
