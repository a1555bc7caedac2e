#include "emulate/model/footprint.h"

#include "base/hash.h"

#include <math.h>

enum {
    MOST_FROM_A_TRACE = 48,
    MOST_GRANULES = 2048, /* of one size; the next size then serves */
    REPEATED = 1,         /* in a granule's entry, below the number of its latest trace */
};

#define ENOUGH_COVERAGE 0.9

static const unsigned granule_bits[FOOTPRINT_SCALES] = {6, 12, 16, 20, 24};

void footprint_add(struct footprint *footprint, struct map *granules, uint32_t trace,
                   uint64_t address)
{
    footprint->low = footprint->traces ? LESSER(footprint->low, address) : address;
    footprint->high = GREATER(footprint->high, address);
    footprint->first_trace = footprint->traces ? footprint->first_trace : trace;
    bool is_first = footprint->trace != trace;
    footprint->traces += is_first;
    footprint->added = is_first ? 1 : footprint->added + 1;
    footprint->trace = trace;
    for (unsigned i = 0; i < FOOTPRINT_SCALES && footprint->added <= MOST_FROM_A_TRACE; i++) {
        __auto_type scale = &footprint->scales[i];
        uint64_t granule = address >> granule_bits[i];
        if (!is_first && granule == scale->latest)
            return;
        scale->latest = granule;
        if (scale->granules == MOST_GRANULES)
            continue;
        struct map_entry *entry = map_insert(
            granules,
            hash_mix(hash_mix(hash_mix(0, footprint->first_trace), (uintptr_t)scale), granule));
        if (entry->value >> 1 == trace)
            continue;
        scale->sightings++;
        scale->granules += !entry->value;
        scale->repeated += entry->value && !(entry->value & REPEATED);
        entry->value = (uint64_t)trace << 1 | (entry->value ? REPEATED : 0);
    }
}

uint64_t footprint_bytes(const struct footprint *footprint)
{
    if (!footprint->traces)
        return 0;
    double least = (double)(footprint->high - footprint->low + (1 << granule_bits[0]));
    for (unsigned i = 0; i < FOOTPRINT_SCALES; i++) {
        __auto_type scale = &footprint->scales[i];
        double coverage = 1 - (double)(scale->granules - scale->repeated) / scale->sightings;
        bool is_last = i == FOOTPRINT_SCALES - 1;
        if (is_last || (coverage >= ENOUGH_COVERAGE && scale->granules < MOST_GRANULES))
            least = fmin(least, ldexp(scale->granules, (int)granule_bits[i]) / fmax(coverage, 0.1));
    }
    return (uint64_t)least;
}
