/* The one reader of untrusted bytes. A read past the end yields zero and sets `failed`, so a
 * parser checks once after a group of reads. Numbers are little-endian. */
#pragma once

#include "base/memory.h"

#include <string.h>

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
    const uint8_t *start = data ? data : "";
    return (struct cursor){start, start + size, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->at = cursor->end;
}

/* Steps over `size` bytes and returns them, or NULL. */
static inline const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor_fail(cursor);
        return NULL;
    }
    cursor->at += size;
    return cursor->at - size;
}

/* Steps over `size` bytes and returns a cursor on just those. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor_bytes(cursor, size);
    return bytes ? cursor_over(bytes, size) : (struct cursor){cursor->end, cursor->end, true};
}

/* A number of at most eight bytes. */
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = cursor_bytes(cursor, size);
    if (bytes)
        memcpy(&value, bytes, LESSER(size, sizeof value));
    return value;
}

#define cursor_u8(cursor) ((uint8_t)cursor_unsigned(cursor, 1))
#define cursor_u16(cursor) ((uint16_t)cursor_unsigned(cursor, 2))
#define cursor_u32(cursor) ((uint32_t)cursor_unsigned(cursor, 4))
#define cursor_u64(cursor) cursor_unsigned(cursor, 8)

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* Text up to a NUL, which must be there; otherwise "". */
static inline const char *cursor_text(struct cursor *cursor)
{
    const char *text = (const char *)cursor->at;
    return cursor_bytes(cursor, strnlen(text, cursor_left(cursor)) + 1) ? text : "";
}
