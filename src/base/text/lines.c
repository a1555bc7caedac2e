#include "base/text/lines.h"

#include <ctype.h>

struct lines lines_over(const void *data, size_t size)
{
    struct lines lines = {.rest = cursor_over(data, size)};
    if (size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0)
        cursor_bytes(&lines.rest, 3);
    return lines;
}

char *lines_next(struct lines *lines)
{
    const uint8_t *start = lines->rest.at, *at = start, *end = lines->rest.end;
    if (start == end)
        return NULL;
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    lines->line.size = 0;
    buffer_append(&lines->line, start, (size_t)(at - start));
    if (end - at > 1 && at[0] == '\r' && at[1] == '\n')
        at++;
    lines->rest.at = at < end ? at + 1 : end;
    lines->number++;
    return buffer_text(&lines->line);
}

void lines_free(struct lines *lines)
{
    buffer_free(&lines->line);
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = 0;
    return text;
}

bool text_starts_with(const char *text, const char *prefix)
{
    for (; *prefix && *text == *prefix; prefix++)
        text++;
    return !*prefix;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}
