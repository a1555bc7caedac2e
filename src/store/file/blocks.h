/* Decodes the blocks of a recording's chunks into a store. */
#pragma once

#include "base/cursor.h"
#include "store/schema.h"

struct block_reader {
    struct store *store;
    struct map tables; /* from a table's number in the file to what the file says of it */
    uint64_t
        allowance; /* bytes of rows that may still be made, so a small file cannot fill memory */
    bool too_large;
};

/* False at the first block that is not sound, of which nothing is then kept. */
MUST_USE bool blocks_read(struct block_reader *reader, struct cursor blocks);
void block_reader_free(struct block_reader *reader);
