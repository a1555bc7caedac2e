#include "support/unit.h"

#include "source/perf/thinning.h"

#include <math.h>

TEST(a_threads_sum_is_off_by_less_than_a_block_however_the_backlog_moves)
{
    AUTO(thinning_free) struct thinning thinning = {.random = {3}};
    struct random random = {4};
    uint64_t offered[5] = {0}, weighed[5] = {0}, kept = 0;
    for (int i = 0; i < 200000; i++) {
        if (i % 97 == 0)
            thinning_note_queue(&thinning, 1.2 * random_fraction(&random));
        uint32_t tid = (uint32_t)random_below(&random, LENGTH(offered));
        unsigned weight = thinning_weigh(&thinning, tid, 0);
        offered[tid]++;
        weighed[tid] += weight;
        kept += weight > 0;
        assert_true(llabs((long long)(offered[tid] - weighed[tid])) < LONGEST_BLOCK);
    }
    assert_true(kept < 100000);
}

TEST(no_phase_of_a_loop_is_favoured)
{
    enum {
        BLOCKS = 4000
    };
    AUTO(thinning_free) struct thinning thinning = {.random = {5}};
    thinning_note_queue(&thinning, 0.65);
    uint64_t phases[8] = {0};
    for (size_t i = 0; i < BLOCKS * LENGTH(phases); i++) {
        unsigned weight = thinning_weigh(&thinning, 1, 0);
        assert_true(weight == 0 || weight == LENGTH(phases));
        phases[i % LENGTH(phases)] += weight;
    }
    for (size_t i = 0; i < LENGTH(phases); i++)
        assert_true(fabs((double)phases[i] - BLOCKS) < 4 * sqrt(7.0 * BLOCKS));
}

TEST(threads_that_end_within_a_block_get_their_share)
{
    enum {
        THREADS = 20000
    };
    AUTO(thinning_free) struct thinning thinning = {.random = {6}};
    thinning_note_queue(&thinning, 0.65);
    uint64_t sum = 0;
    for (uint32_t tid = 0; tid < THREADS; tid++)
        sum += thinning_weigh(&thinning, tid, 0);
    assert_true(fabs((double)sum - THREADS) < 4 * sqrt(7.0 * THREADS));
}

TEST(the_rate_falls_only_as_far_as_the_rings_need)
{
    AUTO(thinning_free) struct thinning thinning = {0};
    thinning_note_copying(&thinning, 10000, 10000 * (4 * MICROSECOND));
    thinning_note_rings(&thinning, 0, 4000, 40 * MILLISECOND);
    assert_int_equal(thinning.for_rings, 0);
    thinning_note_rings(&thinning, 0, 4000, 10 * MILLISECOND);
    assert_int_equal(thinning.for_rings, 2);
    thinning_note_rings(&thinning, 0, 100, 0);
    assert_int_equal(thinning_weigh(&thinning, 1, 0), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_threads_sum_is_off_by_less_than_a_block_however_the_backlog_moves),
        cmocka_unit_test(no_phase_of_a_loop_is_favoured),
        cmocka_unit_test(threads_that_end_within_a_block_get_their_share),
        cmocka_unit_test(the_rate_falls_only_as_far_as_the_rings_need),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
