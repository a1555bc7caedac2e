#include "source/perf/thinning.h"

enum {
    MOST_DOUBLINGS = 8,
    MOST_BLOCKS = 1 << 16,
    FEW_SAMPLES = 512, /* are copied in a moment */
    REMEMBERED_SAMPLES = 2048,
};

_Static_assert(LONGEST_BLOCK == 1 << MOST_DOUBLINGS, "");

#define HARMLESS_FULLNESS 0.5

union block {
    struct {
        uint16_t length, seen, kept;
    };
    uint64_t value;
};

void thinning_free(struct thinning *thinning)
{
    map_free(&thinning->blocks);
}

unsigned thinning_weigh(struct thinning *thinning, uint32_t tid, uint32_t series)
{
    uint64_t key = map_key_pair(tid, series);
    union block block = {.value = map_value(&thinning->blocks, key)};
    if (!block.length) {
        block.length = (uint16_t)(1 << GREATER(thinning->for_queue, thinning->for_rings));
        if (block.length == 1)
            return 1;
        block.kept = (uint16_t)random_below(&thinning->random, block.length);
    }
    bool is_kept = block.seen++ == block.kept;
    if (block.seen == block.length)
        map_remove(&thinning->blocks, key);
    else
        map_insert(&thinning->blocks, key)->value = block.value;
    return is_kept ? block.length : 0;
}

void thinning_note_queue(struct thinning *thinning, double fullness)
{
    double excess = (fullness - HARMLESS_FULLNESS) / (1 - HARMLESS_FULLNESS);
    thinning->for_queue =
        excess > 0 ? (unsigned)LESSER(1 + excess * MOST_DOUBLINGS, MOST_DOUBLINGS) : 0;
}

void thinning_note_rings(struct thinning *thinning, uint64_t now, size_t samples, uint64_t left_ns)
{
    /* The other half is for whatever else holds the reader up. */
    double affordable = (double)left_ns / 2 / GREATER(thinning->sample_ns, 1);
    thinning->for_rings = 0;
    while ((double)(samples >> thinning->for_rings) > GREATER(affordable, FEW_SAMPLES) &&
           thinning->for_rings < MOST_DOUBLINGS)
        thinning->for_rings++;
    if (thinning->for_queue || thinning->for_rings)
        thinning->thinned_at = now;
    /* A thread that ends or goes idle leaves its block unfinished. Cutting one short at a moment
     * that does not depend on what it has kept favours nothing. */
    if (now > thinning->thinned_at + SECOND || thinning->blocks.count > MOST_BLOCKS)
        map_free(&thinning->blocks);
}

void thinning_note_copying(struct thinning *thinning, size_t samples, uint64_t spent_ns)
{
    double share = LESSER((double)samples / REMEMBERED_SAMPLES, 1);
    if (samples)
        thinning->sample_ns += share * ((double)spent_ns / (double)samples - thinning->sample_ns);
}
