/* Decodes the blocks of a recording's chunks into a store. */
#pragma once

#include "base/cursor.h"
#include "store/schema.h"

/* Nothing refers to a stream table's rows, so those of many blocks are decoded side by side. */
struct waiting_block {
    const struct stored_table *table;
    struct cursor columns;
    size_t chunk, count;
    row_id first;
    bool is_sound;
};

struct block_reader {
    struct store *store;
    struct map tables; /* from a table's number in the file to what the file says of it */
    uint64_t
        allowance; /* bytes of rows that may still be made, so a small file cannot fill memory */
    bool too_large;
    struct VECTOR(struct waiting_block) waiting;
    size_t unsound; /* after a failure: the index of the chunk that has it */
};

/* Reads the unpacked chunks in turn. False at the first block that is not sound. Nothing of that is
 * then kept, and no later row of a stream table. */
MUST_USE bool blocks_read(struct block_reader *reader, const struct cursor *chunks, size_t count);
void block_reader_free(struct block_reader *reader);
