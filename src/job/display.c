#include "job/display.h"

#include "base/clock.h"
#include "base/system/thread.h"

#define YIELD_PATIENCE (3 * SECOND)

static void *run(void *context)
{
    struct display *display = context;
    display->run(display);
    return NULL;
}

struct error *display_start(struct display *display)
{
    TRY(thread_start(&display->thread, run, display));
    display->is_running = true;
    return NULL;
}

void display_yield(struct display *display)
{
    if (!display)
        return;
    display->must_yield = true;
    struct timespec moment = clock_timespec(MILLISECOND);
    for (uint64_t end = clock_now() + YIELD_PATIENCE; display->has_terminal && clock_now() < end;)
        nanosleep(&moment, NULL);
}

void display_resume(struct display *display)
{
    if (display)
        display->must_yield = false;
}

bool display_finish(struct display *display)
{
    display->must_end = true;
    if (display->is_running && !pthread_tryjoin_np(display->thread, NULL))
        display->is_running = false;
    return !display->is_running;
}
