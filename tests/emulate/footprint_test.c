/* How much memory some code keeps coming back to, from the addresses in its traces. */
#include "support/unit.h"

#include "emulate/model/footprint.h"

enum {
    LINE = 64,
    LINES = 16,
    BASE = 1 << 30,
};

/* Four traces that read the same lines, which lie a page apart. Returns the next trace's number. */
static uint32_t revisit(struct footprint *footprint, struct map *granules, uint32_t trace)
{
    for (uint32_t end = trace + 4; trace < end; trace++)
        for (uint64_t line = 0; line < LINES; line++)
            footprint_add(footprint, granules, trace, BASE + line * 4096);
    return trace;
}

TEST(a_footprint_inherits_nothing_from_one_that_had_its_address)
{
    AUTO(map_free) struct map granules = {0};
    struct footprint footprint = {0};
    uint32_t trace = revisit(&footprint, &granules, 1);
    assert_int_equal(footprint_bytes(&footprint), LINES * LINE);
    footprint = (struct footprint){0};
    revisit(&footprint, &granules, trace);
    assert_int_equal(footprint_bytes(&footprint), LINES * LINE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_footprint_inherits_nothing_from_one_that_had_its_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
