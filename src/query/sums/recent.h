/* A million samples have few threads, stacks and measures among them. This remembers a number for
 * the combinations that were seen lately, so that a pass need not look each sample up in maps. */
#pragma once

#include "store/rows.h"

enum {
    RECENT_BITS = 11
};

/* Zeroed, it is empty. */
struct recent_samples {
    struct recent_sample {
        thread_id thread;
        stack_id stack;
        measure_id measure;
        uint32_t value;
    } slots[1 << RECENT_BITS];
};

/* The number kept for samples like this one; 0 at first, and again once it has been pushed out. */
static inline uint32_t *recent_value(struct recent_samples *recent, const struct sample *sample)
{
    uint32_t hash =
        sample->thread * 0x9e3779b1u + sample->stack * 0x85ebca6bu + sample->measure * 0xc2b2ae35u;
    struct recent_sample *slot = &recent->slots[hash >> (32 - RECENT_BITS)];
    if (slot->stack != sample->stack || slot->thread != sample->thread ||
        slot->measure != sample->measure)
        *slot = (struct recent_sample){sample->thread, sample->stack, sample->measure, 0};
    return &slot->value;
}
