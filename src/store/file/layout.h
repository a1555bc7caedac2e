/* The numbers that the reader and the writer share: see docs/internals/recording-format.md. */
#pragma once

#include <stdint.h>

#define RECORDING_MAGIC "DWELLREC"

enum {
    RECORDING_MAGIC_SIZE = sizeof RECORDING_MAGIC - 1,
    RECORDING_VERSION = 1,
};

enum chunk_type {
    CHUNK_BLOCKS = 1,
    CHUNK_END = 2,
};

enum block_type {
    BLOCK_SCHEMA = 1,
    BLOCK_ROWS = 2,
    BLOCK_EDITS = 3,
};

enum column_coding {
    CODING_PLAIN,
    CODING_DELTA,
};

static inline uint64_t zigzag_encode(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t zigzag_decode(uint64_t coded)
{
    return coded >> 1 ^ -(coded & 1);
}
