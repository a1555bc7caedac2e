/* Steps through text that may hold any bytes, one character at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct glyph {
    uint32_t code;
    uint8_t size, columns;
    bool is_valid;     /* as UTF-8; otherwise it is one byte */
    bool is_printable; /* otherwise '?' stands for it */
    bool is_control;   /* a terminal may obey it rather than show it */
};

/* Happens by itself on first use. */
void glyph_load_locale(void);

/* The text must not be at its end. */
struct glyph glyph_at(const char *text);

/* Copies, which the caller frees. In both U+FFFD stands for each byte that is not UTF-8. In the
 * second `stand_in` takes the place of each control character but those in `kept`. */
char *text_as_utf8(const char *text);
char *text_without_controls(const char *text, char stand_in, const char *kept);
