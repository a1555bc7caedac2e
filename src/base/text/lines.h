/* The one reader of text files: it drops a UTF-8 byte order mark and any line ending. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

struct lines {
    struct cursor rest;
    struct buffer line;
    size_t number; /* of the line last returned, from 1 */
};

struct lines lines_over(const void *data, size_t size);
/* The next line, which the caller may change, or NULL at the end. Blank lines are returned. */
char *lines_next(struct lines *lines);
void lines_free(struct lines *lines);

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
