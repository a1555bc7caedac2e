/* A process's memory as an emulator sees it: the emulator's own stores, over the stack bytes that
 * came with a sample, over what can be read of the live process. Nothing is written back. */
#pragma once

#include "base/memory.h"

enum {
    LINE_SIZE = 64
};

/* One bit for each of `count` bytes, which is at most 64. */
static inline uint64_t low_bits(unsigned count)
{
    return count >= 64 ? ~UINT64_C(0) : (UINT64_C(1) << count) - 1;
}

struct overlay_source {
    uint64_t stack_address;
    const uint8_t *stack;
    size_t stack_size;
    /* Reads within one page. */
    bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
    void *context;
    uint32_t most_reads; /* and one more for every few loads, so that only a chase runs out */
};

struct overlay;

struct overlay *overlay_new(void);
void overlay_free(struct overlay *overlay);

/* Forgets everything. The stack bytes are borrowed. */
void overlay_start(struct overlay *overlay, const struct overlay_source *source);
/* Of at most 64 bytes. `known` has one bit for each byte, as has the result of a load. */
uint64_t overlay_load(struct overlay *overlay, uint64_t address, void *bytes, unsigned size);
void overlay_store(struct overlay *overlay, uint64_t address, const void *bytes, unsigned size,
                   uint64_t known);

/* Whether something is unknown only because no more reads were allowed. */
bool overlay_is_starved(const struct overlay *overlay);
/* Whether a load found nothing to read. */
bool overlay_has_faulted(const struct overlay *overlay);
/* Whether it has so many lines that emulation must end. One more step is still safe. */
bool overlay_is_full(const struct overlay *overlay);
