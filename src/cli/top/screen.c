#include "cli/top/screen.h"

#include "base/buffer.h"
#include "base/system/bundle.h"
#include "base/system/library.h"
#include "base/text/glyph.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#undef columns /* a capability of term.h, and a member of struct glyph */

#define CURSES_FUNCTIONS(each)                                                                     \
    each(setupterm) each(set_curterm) each(del_curterm) each(tigetstr) each(use_env)               \
        each(use_tioctl) each(newterm) each(newwin) each(endwin) each(def_shell_mode) each(cbreak) \
            each(noecho) each(curs_set) each(keypad) each(nodelay) each(typeahead)                 \
                each(set_escdelay) each(start_color) each(use_default_colors) each(init_pair)      \
                    each(resizeterm) each(werase) each(wmove) each(wattr_set) each(waddnstr)       \
                        each(wrefresh) each(clearok) each(wget_wch)
LAZY_LIBRARY(curses, SONAME_NCURSESW, CURSES_FUNCTIONS)

enum {
    ESCAPE_DELAY_MS = 50
};

static struct {
    FILE *output, *input;
    WINDOW *window;
    struct screen_size size;
    bool has_color;
} screen;

struct error *screen_open(int output, int input)
{
    TRY(curses_load());
    char **environment = bundle_enter();
    int result = curses.setupterm(NULL, output, &(int){0});
    bundle_leave(environment);
    if (result == ERR || !curses.tigetstr("cup"))
        return error_new("TERM names no terminal that can be drawn on");
    if (!(screen.output = fdopen(output, "w")) || !(screen.input = fdopen(input, "r")))
        return error_errno("cannot use the terminal");
    return NULL;
}

char *screen_rescue_codes(void)
{
    static const char *const capabilities[] = {"cnorm", "rmkx", "rmcup"};
    AUTO(buffer_free) struct buffer codes = {0};
    for (size_t i = 0; i < LENGTH(capabilities); i++)
        buffer_append_text(&codes, curses.tigetstr(capabilities[i]) ?: "");
    return buffer_take_text(&codes);
}

static void do_nothing(int signal __attribute__((unused)))
{
}

/* The front deals with signals. ncurses keeps off those that have a handler when it starts. */
static void start_without_handlers(void)
{
    static const int signals[] = {SIGTSTP, SIGINT, SIGTERM, SIGWINCH};
    struct sigaction before[LENGTH(signals)];
    for (size_t i = 0; i < LENGTH(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = do_nothing}, &before[i]);
    curses.del_curterm(curses.set_curterm(NULL));
    curses.use_env(false);
    curses.use_tioctl(true);
    char **environment = bundle_enter();
    curses.newterm(NULL, screen.output, screen.input);
    bundle_leave(environment);
    for (size_t i = 0; i < LENGTH(signals); i++)
        sigaction(signals[i], &before[i], NULL);
}

void screen_enter(void)
{
    if (screen.window) {
        curses.def_shell_mode();
        curses.clearok(screen.window, true);
        return;
    }
    start_without_handlers();
    screen.window = curses.newwin(0, 0, 0, 0);
    curses.cbreak();
    curses.noecho();
    curses.curs_set(0);
    curses.typeahead(-1);
    curses.set_escdelay(ESCAPE_DELAY_MS);
    curses.keypad(screen.window, true);
    curses.nodelay(screen.window, true);
    const char *no_color = getenv("NO_COLOR");
    screen.has_color =
        !(no_color && *no_color) && curses.start_color() == OK && curses.use_default_colors() == OK;
    for (short color = COLOR_RED; screen.has_color && color <= COLOR_CYAN; color++)
        curses.init_pair(color, color, -1);
}

void screen_leave(void)
{
    curses.endwin();
}

struct screen_size screen_measure(void)
{
    struct winsize size = {0};
    ioctl(fileno(screen.output), TIOCGWINSZ, &size);
    struct screen_size now = {size.ws_col ? size.ws_col : 80, size.ws_row ? size.ws_row : 24};
    if (now.width != screen.size.width || now.height != screen.size.height)
        curses.resizeterm((int)now.height, (int)now.width);
    return screen.size = now;
}

bool screen_has_unicode(void)
{
    wchar_t block;
    return mbtowc(&block, "█", strlen("█")) > 0 && block == U'█';
}

/* By its number in an escape code. */
static void set_style(long code, bool is_selected)
{
    attr_t attributes = is_selected || code == 7 ? A_REVERSE
                        : code == 1              ? A_BOLD
                        : code == 2              ? A_DIM
                                                 : A_NORMAL;
    bool is_color = screen.has_color && !is_selected && code > 30;
    curses.wattr_set(screen.window, attributes, (short)(is_color ? code - 30 : 0), NULL);
}

void screen_erase(void)
{
    curses.werase(screen.window);
}

void screen_put(size_t row, const char *text, bool is_selected)
{
    if (curses.wmove(screen.window, (int)row, 0) == ERR)
        return;
    bool has_unicode = screen_has_unicode();
    size_t column = 0;
    set_style(0, is_selected);
    while (*text) {
        if (!strncmp(text, "\033[", 2)) {
            char *end;
            set_style(strtol(text + 2, &end, 10), is_selected);
            text = end + (*end == 'm');
            continue;
        }
        struct glyph glyph = glyph_at(text);
        bool is_shown = glyph.is_printable && (has_unicode || glyph.size == 1);
        column += is_shown ? glyph.columns : 1;
        if (column > screen.size.width)
            return;
        curses.waddnstr(screen.window, is_shown ? text : "?", is_shown ? glyph.size : 1);
        text += glyph.size;
    }
    for (; is_selected && column < screen.size.width; column++)
        curses.waddnstr(screen.window, " ", 1);
}

void screen_show(void)
{
    curses.wrefresh(screen.window);
}

int screen_key(void)
{
    static const int keys[][2] = {
        {KEY_UP, SCREEN_UP},         {KEY_DOWN, SCREEN_DOWN},
        {KEY_LEFT, SCREEN_LEFT},     {KEY_RIGHT, SCREEN_RIGHT},
        {KEY_PPAGE, SCREEN_PAGE_UP}, {KEY_NPAGE, SCREEN_PAGE_DOWN},
        {KEY_HOME, SCREEN_HOME},     {KEY_END, SCREEN_END},
        {KEY_BTAB, SCREEN_BACK_TAB}, {KEY_BACKSPACE, SCREEN_BACKSPACE},
        {KEY_ENTER, SCREEN_ENTER},
    };
    wint_t key;
    int kind;
    while ((kind = curses.wget_wch(screen.window, &key)) == KEY_CODE_YES)
        for (size_t i = 0; i < LENGTH(keys); i++)
            if ((int)key == keys[i][0])
                return keys[i][1];
    if (kind == ERR)
        return SCREEN_NO_KEY;
    if (key == SCREEN_REDRAW)
        curses.clearok(screen.window, true);
    return key == '\r' ? SCREEN_ENTER : key == '\b' || key == '\177' ? SCREEN_BACKSPACE : (int)key;
}
