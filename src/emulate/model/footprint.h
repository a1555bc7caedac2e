/* Estimates how much memory some code keeps coming back to, from the few addresses that traces
 * show. Memory is cut into granules of several sizes. Once nearly every granule that a trace meets
 * was met by another trace too, those granules are nearly all that there are. */
#pragma once

#include "base/map.h"

enum {
    FOOTPRINT_SCALES = 5
};

/* A zeroed footprint is empty. It must not move, since its address is part of its key. */
struct footprint {
    struct {
        uint32_t granules, repeated, sightings;
        uint64_t latest;
    } scales[FOOTPRINT_SCALES];
    uint64_t low, high;
    uint32_t first_trace;          /* tells it from one that had its address before */
    uint32_t trace, traces, added; /* `added` is of the latest trace */
};

/* `granules` is shared by all footprints. Traces are numbered from 1. */
void footprint_add(struct footprint *footprint, struct map *granules, uint32_t trace,
                   uint64_t address);
uint64_t footprint_bytes(const struct footprint *footprint);
