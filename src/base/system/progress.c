#include "base/system/progress.h"

#include "base/clock.h"

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static uint64_t next_draw_ns;
static bool drawn;

/* The columns of a terminal on which a line can be redrawn, or 0. */
static size_t usable_columns(void)
{
    struct winsize size;
    const char *kind = getenv("TERM");
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

void progress_show(const char *format, ...)
{
    uint64_t now = clock_now();
    if (!next_draw_ns)
        next_draw_ns = now + 250 * MILLISECOND;
    if (now < next_draw_ns)
        return;
    next_draw_ns = now + 50 * MILLISECOND;
    size_t columns = usable_columns();
    if (!columns)
        return;

    char line[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, LESSER(sizeof line, columns), format, arguments);
    va_end(arguments);
    for (char *at = line; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    fprintf(stderr, "\r%s\033[K", line);
    drawn = true;
}

void progress_end(void)
{
    if (drawn)
        fputs("\r\033[K", stderr);
    drawn = false;
    next_draw_ns = 0;
}
