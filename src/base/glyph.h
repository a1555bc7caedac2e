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
};

/* The text must not be at its end. */
struct glyph glyph_at(const char *text);
