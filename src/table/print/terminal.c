#include "table/print/terminal.h"

#include "base/text/glyph.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    NARROWEST = 20,
    USUAL_WIDTH = 80,
    WIDEST_PARAGRAPH = 100,
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool locale_is_utf8(void)
{
    const char *locale = setting("LC_ALL")     ? setting("LC_ALL")
                         : setting("LC_CTYPE") ? setting("LC_CTYPE")
                                               : setting("LANG");
    return locale && (strcasestr(locale, "utf-8") || strcasestr(locale, "utf8"));
}

static size_t width_of(int descriptor, long wanted)
{
    struct winsize size;
    if (wanted <= 0 && setting("COLUMNS"))
        wanted = strtol(setting("COLUMNS"), NULL, 10);
    if (wanted <= 0 && ioctl(descriptor, TIOCGWINSZ, &size) == 0)
        wanted = size.ws_col ? size.ws_col : USUAL_WIDTH;
    return wanted > 0 ? (size_t)GREATER(wanted, NARROWEST) : SIZE_MAX;
}

struct terminal terminal_of(FILE *stream, const struct print_options *options)
{
    const char *color = options && options->color ? options->color : "auto";
    const char *kind = setting("TERM");
    bool suits_color =
        isatty(fileno(stream)) && !setting("NO_COLOR") && !(kind && strcmp(kind, "dumb") == 0);
    return (struct terminal){
        .stream = stream,
        .width = width_of(fileno(stream), options ? options->width : 0),
        .color = strcmp(color, "auto") == 0 ? suits_color : strcmp(color, "always") == 0,
        .unicode = locale_is_utf8(),
    };
}

static char ascii_for(uint32_t code)
{
    static const struct {
        uint32_t code;
        char ascii;
    } stand_ins[] = {{U'…', '~'}, {U'│', '|'}, {U'├', '|'}, {U'└', '`'}, {U'─', '-'}, {U'–', '-'},
                     {U'·', '|'}, {U'›', '>'}, {U'→', '>'}, {U'×', 'x'}, {U'█', '#'}};
    for (size_t i = 0; i < LENGTH(stand_ins); i++)
        if (stand_ins[i].code == code)
            return stand_ins[i].ascii;
    return 0;
}

static void write_span(const struct terminal *terminal, enum style style, const char *text,
                       size_t size)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",    [STYLE_FAINT] = "2", [STYLE_RED] = "31",    [STYLE_GREEN] = "32",
        [STYLE_YELLOW] = "33", [STYLE_CYAN] = "36", [STYLE_REVERSE] = "7",
    };
    bool styled = terminal->color && style != STYLE_PLAIN && size;
    AUTO(buffer_free) struct buffer out = {0};
    if (styled)
        buffer_printf(&out, "\033[%sm", codes[style]);
    for (const char *end = text + size; text < end;) {
        struct glyph glyph = glyph_at(text);
        if (!glyph.is_printable)
            buffer_append_byte(&out, '?');
        else if (!terminal->unicode && glyph.size > 1 && ascii_for(glyph.code))
            buffer_append_byte(&out, (uint8_t)ascii_for(glyph.code));
        else
            buffer_append(&out, text, glyph.size);
        text += glyph.size;
    }
    if (styled)
        buffer_append_text(&out, "\033[0m");
    fputs(buffer_text(&out), terminal->stream);
}

void terminal_write(const struct terminal *terminal, enum style style, const char *text)
{
    write_span(terminal, style, text, strlen(text));
}

/* Whether a space stands between a number and a short word, as in 12 ms. */
static bool joins_unit(const char *space)
{
    size_t letters = strspn(space + 1, "nmuskMGTBHz");
    return isdigit((unsigned char)space[-1]) && letters && letters <= 2 &&
           !isalpha((unsigned char)space[1 + letters]);
}

/* The bytes of the first line: up to the last space that fits, or else all that fits. */
static size_t first_line_size(const char *text, size_t room)
{
    size_t size = 0, at_space = 0;
    for (size_t used = 0; text[size] && text[size] != '\n';) {
        struct glyph glyph = glyph_at(text + size);
        if (text[size] == ' ' && size && text[size - 1] != ' ' && !joins_unit(text + size))
            at_space = size;
        used += glyph.columns;
        if (used > room && size)
            return at_space ? at_space : size;
        size += glyph.size;
    }
    return size;
}

void terminal_paragraph(const struct terminal *terminal, enum style style, const char *prefix,
                        const char *text)
{
    size_t indent = text_width(prefix), room = SIZE_MAX;
    if (terminal->width != SIZE_MAX)
        room = GREATER(LESSER(terminal->width, WIDEST_PARAGRAPH), indent + 8) - indent;
    terminal_write(terminal, style, prefix);
    for (;;) {
        size_t size = first_line_size(text, room);
        write_span(terminal, style, text, size);
        fputc('\n', terminal->stream);
        text += size;
        text += *text == '\n' ? 1 : strspn(text, " ");
        if (!*text)
            return;
        fprintf(terminal->stream, "%*s", (int)indent, "");
    }
}

void terminal_bar(const struct terminal *terminal, double fraction, size_t width)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t steps = terminal->unicode ? 8 : 1;
    size_t filled = fraction > 0 ? (size_t)round(fmin(fraction, 1) * (double)(width * steps)) : 0;
    AUTO(buffer_free) struct buffer bar = {0};
    for (size_t i = 0; i < filled / steps; i++)
        buffer_append_text(&bar, "█");
    buffer_append_text(&bar, eighths[filled % steps]);
    terminal_write(terminal, STYLE_CYAN, buffer_text(&bar));
    fprintf(terminal->stream, "%*s", (int)(width - (filled + steps - 1) / steps), "");
}
