/* In place of screen.c. The screen never opens, so nothing else is called. */
#include "base/system/library.h"
#include "cli/top/screen.h"

struct error *screen_open(int output, int input)
{
    (void)output, (void)input;
    return library_left_out("ncurses");
}

char *screen_rescue_codes(void)
{
    abort();
}

void screen_enter(void)
{
    abort();
}

void screen_leave(void)
{
    abort();
}

struct screen_size screen_measure(void)
{
    abort();
}

bool screen_has_unicode(void)
{
    abort();
}

void screen_erase(void)
{
    abort();
}

void screen_put(size_t row, const char *text, bool is_selected)
{
    (void)row, (void)text, (void)is_selected;
    abort();
}

void screen_show(void)
{
    abort();
}

int screen_key(void)
{
    abort();
}
