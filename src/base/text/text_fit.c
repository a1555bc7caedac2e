#include "base/text/text_fit.h"

#include "base/buffer.h"
#include "base/text/glyph.h"

#include <string.h>

enum {
    DEEPEST_KEPT_NESTING = 3
};

size_t text_width(const char *text)
{
    size_t width = 0;
    for (struct glyph glyph; *text; text += glyph.size) {
        glyph = glyph_at(text);
        width += glyph.columns;
    }
    return width;
}

/* Keeps `head` columns of the start, and as much of the end as then fits. */
static char *cut_after(const char *text, size_t width, size_t head)
{
    size_t left = text_width(text), used = 0;
    if (left <= width)
        return xstrdup(text);
    if (!width)
        return xstrdup("");
    const char *at = text;
    for (struct glyph glyph; glyph = glyph_at(at), used + glyph.columns <= head; at += glyph.size)
        used += glyph.columns;
    int head_size = (int)(at - text);
    for (left -= used; used + 1 + left > width; at += glyph_at(at).size)
        left -= glyph_at(at).columns;
    return xformat("%.*s…%s", head_size, text, at);
}

char *text_fit(const char *text, size_t width)
{
    return cut_after(text, width, width - 1);
}

char *text_fit_path(const char *path, size_t width)
{
    return cut_after(path, width, 0);
}

/* The bytes of a piece whose brackets open and close nothing, or 0. */
static size_t literal_size(const char *at)
{
    static const char *const literals[] = {"operator()", "->", "(anonymous namespace)"};
    for (size_t i = 0; i < LENGTH(literals); i++)
        if (strncmp(at, literals[i], strlen(literals[i])) == 0)
            return strlen(literals[i]);
    return strncmp(at, "operator", 8) == 0 ? 8 + strspn(at + 8, "<>=-*") : 0;
}

/* Empties the brackets that lie inside `kept` others. Rust's leading <T as Trait> says more than
 * the name after it, so it is not counted. */
static char *without_nesting(const char *name, int kept)
{
    struct buffer out = {0};
    int depth = 0;
    bool in_qualifier = *name == '<', emptied = false;
    for (const char *at = name; *at;) {
        size_t size = literal_size(at);
        bool opens = !size && strchr("<(", *at), closes = !size && depth && strchr(">)", *at);
        depth -= closes;
        size += !size;
        bool shown = depth <= kept + in_qualifier;
        if (shown)
            buffer_append(&out, at, size);
        else if (!emptied)
            buffer_append_text(&out, "…");
        emptied = !shown;
        in_qualifier &= !(closes && !depth);
        depth += opens;
        at += size;
    }
    return buffer_take_text(&out);
}

char *text_fit_name(const char *name, size_t width)
{
    if (text_width(name) <= width)
        return xstrdup(name);
    for (int kept = DEEPEST_KEPT_NESTING;; kept--) {
        AUTO_FREE char *shorter = without_nesting(name, kept);
        if (!kept || text_width(shorter) <= width)
            return cut_after(shorter, width, width / 3);
    }
}
