/* The stack memory that a walk may read. */
#pragma once

#include "base/memory.h"

#include <string.h>

struct stack_memory {
    /* The copy that nearly every read falls in. */
    uint64_t address;
    size_t size;
    const uint8_t *bytes;
    /* For all else. May be NULL. */
    bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
    void *context;
};

/* A number of at most eight bytes. */
static inline bool stack_read(const struct stack_memory *memory, uint64_t address, size_t size,
                              uint64_t *value)
{
    uint64_t offset = address - memory->address, word = 0;
    if (offset < memory->size && memory->size - offset >= sizeof word) {
        memcpy(&word, memory->bytes + offset, sizeof word);
        word &= UINT64_MAX >> (64 - 8 * size);
    } else if (offset < memory->size && memory->size - offset >= size) {
        memcpy(&word, memory->bytes + offset, size);
    } else if (!memory->read || !memory->read(memory->context, address, &word, size)) {
        return false;
    }
    *value = word;
    return true;
}
