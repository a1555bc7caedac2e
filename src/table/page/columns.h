/* A table of whole numbers, packed so that like bytes lie together and deflate well: column by
 * column as ULEB128, with all first bytes in one plane, all second bytes in the next, and so on.
 * viewer/src/data/decode.ts unpacks it. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"

#include <jansson.h>

enum {
    PACK_WIDE = 1,  /* its values may not fit 31 bits */
    PACK_DELTA = 2, /* a value is close to that of the row before */
    /* In a tree, whose first column is `up`: few values ever follow that of the parent. */
    PACK_SUCCESSOR = 4,
    MOST_PACKED_COLUMNS = 10,
    MOST_PLANES = 10,
};

struct packed_column {
    const char *name;
    unsigned flags;
    uint64_t last;
    struct buffer planes[MOST_PLANES];
    struct VECTOR(uint32_t) path; /* the values from the root down to the last row */
    struct map ranks, successor_counts;
};

/* Start with the names and flags of the columns, and all else zeroed. */
struct packed_table {
    const char *name;
    struct packed_column columns[MOST_PACKED_COLUMNS + 1];
    size_t rows;
};

#define PACKED(column, how)                                                                        \
    {                                                                                              \
        .name = column, .flags = how                                                               \
    }

/* Takes one value for each column. */
#define packed_row(table, ...)                                                                     \
    packed_append(table, (const uint64_t[MOST_PACKED_COLUMNS]){__VA_ARGS__})
void packed_append(struct packed_table *table, const uint64_t *values);

/* Moves the columns to the end of `body`, and returns what finds them there. */
json_t *packed_finish(struct packed_table *table, struct buffer *body);
