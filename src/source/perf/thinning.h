/* Lowers the rate of sampling while the recorder cannot keep up.
 *
 * The kernel gives a new period to no thread that has inherited an event, so it goes on sampling at
 * the full rate. A thread's samples are taken in blocks. One of each block is kept, at a place that
 * is drawn beforehand, and weighs as much as the whole block. So no code is favoured, and a
 * thread's sum is off by less than one block. */
#pragma once

#include "base/map.h"
#include "base/random.h"

enum {
    LONGEST_BLOCK = 256
};

/* Zeroed, with a seed, it keeps every sample. */
struct thinning {
    struct random random;
    struct map blocks; /* the unfinished ones, by thread and series */
    /* The length of a new block is 2 to the power of the greater. */
    unsigned for_queue, for_rings;
    double sample_ns; /* what copying one out of a ring has lately taken */
    uint64_t thinned_at;
};

void thinning_free(struct thinning *thinning);

/* Before the rings are read: how many samples wait there, and when the first will be full. */
void thinning_note_rings(struct thinning *thinning, uint64_t now, size_t samples, uint64_t left_ns);
void thinning_note_queue(struct thinning *thinning, double fullness);
/* For how many samples this one stands. 0 when it is to be dropped. */
unsigned thinning_weigh(struct thinning *thinning, uint32_t tid, uint32_t series);
void thinning_note_copying(struct thinning *thinning, size_t samples, uint64_t spent_ns);
