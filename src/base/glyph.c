#include "base/glyph.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

/* These would make a terminal show the text after them in another order. */
static bool turns_direction(wchar_t code)
{
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

struct glyph glyph_at(const char *text)
{
    unsigned char first = (unsigned char)*text;
    if (first < 0x80)
        return (struct glyph){first, 1, 1, true, first >= ' ' && first != 0x7f};

    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    wchar_t code = 0;
    size_t size = mbrtowc(&code, text, strnlen(text, 4), &(mbstate_t){0});
    int columns = wcwidth(code);
    uselocale(previous);
    if (size > 4 || code > 0x10ffff)
        return (struct glyph){first, 1, 1, false, false};
    bool is_printable = columns >= 0 && !turns_direction(code);
    return (struct glyph){(uint32_t)code, (uint8_t)size, is_printable ? columns : 1, true,
                          is_printable};
}
