/* What a stream can show, and text made fit for it. */
#pragma once

#include "base/buffer.h"
#include "report/print.h"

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

/* The columns that terminal_write() would fill. */
size_t text_width(const char *text);
/* Each returns a new text of at most `width` columns. A name first loses the insides of its
 * template arguments and parameters, and then its middle; a path loses its start. */
char *text_fit(const char *text, size_t width);
char *text_fit_name(const char *name, size_t width);
char *text_fit_path(const char *path, size_t width);
