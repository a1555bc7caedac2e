/* Times on this machine what the model of a core cannot take from a table: the clock and gathers.
 */
#pragma once

struct core_speed {
    double clock_rate; /* cycles a nanosecond */
    /* Cycles for a gather from the first-level cache, or 0 where there are no gathers. Some cores,
     * and some microcode, take ten times as long as others. */
    float gather_of_four, gather_of_eight;
};

/* Takes well under a millisecond. */
struct core_speed core_speed_measure(void);

static inline float core_speed_of_gather(const struct core_speed *speed, unsigned lanes)
{
    return lanes <= 4 ? speed->gather_of_four : speed->gather_of_eight * (float)lanes / 8;
}
