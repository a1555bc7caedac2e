/* Where one thread counts. The GS register holds its address, so counting needs no lock, and the
 * recorder maps it too, so the counts outlive a crash or an exec. The program can write anything
 * here. */
#pragma once

#include <stdint.h>

/* Entries are chained by their offset in the block. A signal handler may cut one from its chain,
 * and an equal one is then added, so they are read in order and summed. */
struct tally_slot {
    uint32_t next;
    uint32_t function; /* from 1 */
    uint64_t caller;   /* a return address, or the complement of a jump's address */
    uint64_t count;
};

enum {
    TALLY_BUCKET_BITS = 17,
    TALLY_SLOTS = 500000,
};

#define TALLY_MAGIC UINT64_C(0x746e756f63777764)

struct tally_block {
    struct tally_slot none; /* offset 0 ends a chain, and matches nothing */
    uint64_t magic;
    uint64_t used; /* the offset of the next free slot; past the block when some did not fit */
    uint32_t buckets[1 << TALLY_BUCKET_BITS];
    struct tally_slot slots[TALLY_SLOTS];
};
