/* A thread's Python frames, as they travel from the moment of a sample to the provider. A snapshot
 * holds names and lines, never the address of a code object, which may be freed and used again.
 *
 * It is a struct python_snapshot, and then records from the leaf on, unaligned. */
#pragma once

#include <stdint.h>

struct python_snapshot {
    uint64_t gil; /* its address */
    /* They fill the struct, so that snapshots can be compared as bytes. */
    uint16_t holds_gil, collects_garbage;
    uint32_t has_plain_names; /* and not qualified ones */
};

/* A frame, or else a joint, which ends the frames that one call of the evaluator runs. */
struct python_record {
    uint64_t joint; /* an address in that call's native frame; 0 for a frame */
    uint32_t first_line, line;
    /* Of the two texts that follow, each with its NUL. A size of 0 repeats the file before. */
    uint32_t name_size, file_size;
};
