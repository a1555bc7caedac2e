#include "support/unit.h"

#include "base/clock.h"
#include "source/perf/period.h"

#include <math.h>

enum {
    SAMPLES = 2000
};

/* The share of the samples that fall in the first fifth of a loop that is locked to the clock. */
static double share_seen(uint64_t period, uint64_t loop, uint64_t phase)
{
    int hits = 0;
    for (uint64_t i = 0; i < SAMPLES; i++)
        hits += (phase + i * period) % loop < loop / 5;
    return (double)hits / SAMPLES;
}

TEST(no_loop_locks_to_the_samples)
{
    struct random random = {7};
    double sampling_error = sqrt(0.2 * 0.8 / SAMPLES);
    for (int round = 0; round < 400; round++) {
        uint32_t frequency = (uint32_t[]){99, 250, 999, 1000, 4000, 10000}[round % 6];
        uint64_t asked = SECOND / frequency, period = period_choose(&random, frequency);
        assert_in_range(period, asked * 93 / 100, asked * 107 / 100);
        uint64_t loops[] = {asked, asked * 2, asked / 2, MILLISECOND, 4 * MILLISECOND, SECOND / 60};
        for (size_t i = 0; i < LENGTH(loops); i++)
            assert_true(fabs(share_seen(period, loops[i], random_below(&random, loops[i])) - 0.2) <
                        3 * sampling_error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_loop_locks_to_the_samples)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
