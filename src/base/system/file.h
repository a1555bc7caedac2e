/* Whole files in and out. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends everything up to the end of the file, and refuses more than `limit` bytes. */
MUST_USE struct error *file_read(const char *path, size_t limit, struct buffer *contents);
MUST_USE struct error *file_read_descriptor(int descriptor, size_t limit, struct buffer *contents);

/* The text of a file of /proc or /sys without its last newline, or NULL. */
char *file_read_text(const char *path_format, ...) PRINTF_LIKE(1);
/* The number that opens such a file, or `fallback`. */
long file_read_number(const char *path, long fallback);

/* Writes every byte, or fails with errno set. */
MUST_USE bool file_write_all(int descriptor, const void *data, size_t size);

/* Whether both paths lead to one existing file. */
bool file_is_same(const char *path, const char *other_path);

/* The part after the last slash. */
const char *path_base(const char *path);
