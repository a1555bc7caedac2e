/* One field of a table's rows. Each number becomes a byte that gives its size, which deflate codes
 * well, and its low bits, which are noise and are kept apart. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "store/schema.h"

struct packed_rows {
    void *first;
    size_t count, row_size;
};

void column_pack(struct packed_rows rows, const struct field *field, struct buffer *packed);
void column_unpack(struct cursor *packed, const struct field *field, struct packed_rows rows);
