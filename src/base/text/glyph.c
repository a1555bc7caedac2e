#include "base/text/glyph.h"

#include "base/buffer.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

enum {
    LAST_C1_CONTROL = 0x9f
};

static locale_t utf8;

static void load_locale(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

void glyph_load_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_locale);
}

/* These would make a terminal show the text after them in another order. */
static bool turns_direction(wchar_t code)
{
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

struct glyph glyph_at(const char *text)
{
    unsigned char first = (unsigned char)*text;
    bool is_control = first < ' ' || first == 0x7f;
    if (first < 0x80)
        return (struct glyph){first, 1, 1, true, !is_control, is_control};

    glyph_load_locale();
    locale_t previous = uselocale(utf8);
    wchar_t code = 0;
    size_t size = mbrtowc(&code, text, strnlen(text, 4), &(mbstate_t){0});
    int columns = wcwidth(code);
    uselocale(previous);
    if (size > 4 || code > 0x10ffff)
        return (struct glyph){first, 1, 1, false, false, false};
    is_control = code <= LAST_C1_CONTROL || turns_direction(code);
    bool is_printable = columns >= 0 && !is_control;
    return (struct glyph){(uint32_t)code, (uint8_t)size, is_printable ? columns : 1,
                          true,           is_printable,  is_control};
}

/* With a NULL `kept`, every control character is kept. */
static char *copy_text(const char *text, char stand_in, const char *kept)
{
    struct buffer copy = {0};
    for (struct glyph glyph; *text; text += glyph.size) {
        glyph = glyph_at(text);
        if (!glyph.is_valid)
            buffer_append_text(&copy, "\ufffd");
        else if (glyph.is_control && kept && !strchr(kept, *text))
            buffer_append_byte(&copy, (uint8_t)stand_in);
        else
            buffer_append(&copy, text, glyph.size);
    }
    return buffer_take_text(&copy);
}

char *text_as_utf8(const char *text)
{
    return copy_text(text, 0, NULL);
}

char *text_without_controls(const char *text, char stand_in, const char *kept)
{
    return copy_text(text, stand_in, kept);
}
