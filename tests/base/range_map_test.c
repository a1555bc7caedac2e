#include "support/unit.h"

#include "base/random.h"
#include "base/range_map.h"

enum {
    PLACES = 5000,
    WIDTH = 16,
};

struct item {
    uint64_t start, end, place;
};

static void assert_place(const struct item *item, long place)
{
    assert_int_equal(item ? (long)item->place : -1, place < PLACES ? place : -1);
}

TEST(it_agrees_with_a_plain_array_as_it_fills_and_empties)
{
    AUTO(range_map_free) struct range_map map = {0};
    bool has[PLACES] = {0};
    struct random random = {1};
    for (long step = 0; step < 16 * PLACES; step++) {
        uint64_t place = random_next(&random) % PLACES;
        bool adds = step < 2 * PLACES || step > 15 * PLACES;
        if (adds && !has[place])
            range_map_insert(&map, &(struct item){place * WIDTH, place * WIDTH + WIDTH / 2, place},
                             sizeof(struct item));
        else if (!adds && has[place])
            range_map_remove(&map, place * WIDTH);
        has[place] = adds;
        if (step % 16)
            continue;
        long address = (long)(random_next(&random) % ((uint64_t)PLACES * WIDTH));
        long after = (address + WIDTH / 2) / WIDTH, before = (address + WIDTH - 1) / WIDTH - 1;
        while (after < PLACES && !has[after])
            after++;
        while (before >= 0 && !has[before])
            before--;
        assert_place(range_map_after(&map, (uint64_t)address), after);
        assert_place(range_map_before(&map, (uint64_t)address), before);
    }
    size_t count = 0;
    range_map_for_each (struct item, item, &map)
        count += has[item->place];
    assert_int_equal(count, map.count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_a_plain_array_as_it_fills_and_empties)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
