/* A growing run of bytes or text. A zeroed buffer is empty. */
#pragma once

#include "base/memory.h"

#include <stdarg.h>

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

/* Makes room for `more` bytes and returns where they go. The caller adds to `size`. */
uint8_t *buffer_reserve(struct buffer *buffer, size_t more) __attribute__((returns_nonnull));
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_append_byte(struct buffer *buffer, uint8_t byte);
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_append_uleb(struct buffer *buffer, uint64_t value);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments);

/* The contents with a NUL after them, valid until the next change. */
char *buffer_text(struct buffer *buffer);
/* The same, owned by the caller. The buffer is left empty. */
char *buffer_take_text(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
