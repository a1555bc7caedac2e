/* Times on this machine what the model of a core cannot take from a table, because it differs
 * several times over among processors. */
#pragma once

struct core_speed {
    double clock_rate; /* cycles a nanosecond */
    /* Cycles for a gather from the first-level cache, or 0 where there are no gathers. Some cores,
     * and some microcode, take ten times as long as others. */
    float gather_of_four, gather_of_eight;
    /* Cycles, too. */
    float wide_division;   /* from one division of 64-bit integers to the next */
    float atomic;          /* of an atomic addition to a line that no other core wants */
    float indirect_call;   /* of a predicted one, and its return */
    float refill;          /* from finding a misprediction to running the right instructions */
    float memory_latency;  /* of a load that misses every cache */
    float memory_transfer; /* for each line of a stream from memory */
};

#define USUAL_CORE_SPEED                                                                           \
    ((struct core_speed){.clock_rate = 3,                                                          \
                         .wide_division = 10,                                                      \
                         .atomic = 18,                                                             \
                         .indirect_call = 5,                                                       \
                         .refill = 14,                                                             \
                         .memory_latency = 300,                                                    \
                         .memory_transfer = 12})

/* Takes under a millisecond. */
struct core_speed core_speed_measure(void);

static inline float core_speed_of_gather(const struct core_speed *speed, unsigned lanes)
{
    return lanes <= 4 ? speed->gather_of_four : speed->gather_of_eight * (float)lanes / 8;
}
