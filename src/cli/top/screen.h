/* The terminal of `dwell top`, by ncurses. Only one thread may use it. */
#pragma once

#include "base/error.h"

/* The other keys are their characters. */
enum screen_key {
    SCREEN_NO_KEY = -1,
    SCREEN_REDRAW = '\f',
    SCREEN_ENTER = '\n',
    SCREEN_ESCAPE = '\033',
    SCREEN_UP = 0x200000,
    SCREEN_DOWN,
    SCREEN_LEFT,
    SCREEN_RIGHT,
    SCREEN_PAGE_UP,
    SCREEN_PAGE_DOWN,
    SCREEN_HOME,
    SCREEN_END,
    SCREEN_BACK_TAB,
    SCREEN_BACKSPACE,
};

struct screen_size {
    size_t width, height;
};

/* Makes sure of the library and of the kind of terminal, and changes nothing yet. */
MUST_USE struct error *screen_open(int output, int input);
/* The codes that bring the ordinary screen back, for use after a crash. The caller frees them. */
char *screen_rescue_codes(void);
void screen_enter(void);
/* Leaves the terminal as it was before screen_enter(). */
void screen_leave(void);

/* Follows the terminal's size. */
struct screen_size screen_measure(void);
bool screen_has_unicode(void);

void screen_erase(void);
/* The text may have the styles that table/print/terminal.h writes. It is cut at the edge. */
void screen_put(size_t row, const char *text, bool is_selected);
void screen_show(void);

/* Does not wait. */
int screen_key(void);
