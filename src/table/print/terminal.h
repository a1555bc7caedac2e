/* What a stream can show, and text made fit for it. */
#pragma once

#include "base/buffer.h"
#include "base/text/text_fit.h"
#include "table/print/print.h"

struct terminal {
    FILE *stream;
    size_t width; /* SIZE_MAX: no limit */
    bool color, unicode;
};

struct terminal terminal_of(FILE *stream, const struct print_options *options);

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_FAINT,
    STYLE_RED,
    STYLE_GREEN,
    STYLE_YELLOW,
    STYLE_CYAN,
    STYLE_REVERSE,
};

/* Writes text in a style. Control characters and broken UTF-8 in it are written as '?'.
 * Without Unicode, the glyphs that dwell draws with, such as … and │, become ASCII ones. */
void terminal_write(const struct terminal *terminal, enum style style, const char *text);
/* The same as a paragraph that ends its line. Its first line starts with `prefix`, and the others
 * with as many spaces. */
void terminal_paragraph(const struct terminal *terminal, enum style style, const char *prefix,
                        const char *text);
/* A bar for a fraction, padded to `width` columns. */
void terminal_bar(const struct terminal *terminal, double fraction, size_t width);
