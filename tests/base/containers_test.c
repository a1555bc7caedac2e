/* The maps, vectors and binary search, each against a plain array that does the same job. */
#include "base/map.h"
#include "base/random.h"
#include "base/search.h"
#include "base/sort.h"
#include "base/string_map.h"
#include "base/vector.h"
#include "support/unit.h"

enum {
    KEYS = 200
};

TEST(a_map_agrees_with_an_array_through_insertions_and_removals)
{
    struct random random = {1};
    AUTO(map_free) struct map map = {0};
    uint64_t keys[KEYS] = {0, UINT64_MAX}, values[KEYS] = {0};
    for (size_t i = 2; i < KEYS; i++)
        keys[i] = random_next(&random);
    for (uint64_t step = 1; step <= 3000; step++) {
        size_t chosen = random_below(&random, KEYS), count = 0;
        if (random_below(&random, 3)) {
            struct map_entry *entry = map_insert(&map, keys[chosen]);
            assert_int_equal(entry->value, values[chosen]);
            entry->value = values[chosen] = step;
        } else {
            map_remove(&map, keys[chosen]);
            values[chosen] = 0;
        }
        uint64_t sum = 0;
        for (size_t i = 0; i < KEYS; i++) {
            assert_int_equal(map_value(&map, keys[i]), values[i]);
            count += values[i] != 0;
            sum += values[i];
        }
        assert_int_equal(map.count, count);
        map_for_each (entry, &map)
            sum -= entry->value;
        assert_int_equal(sum, 0);
    }
}

TEST(a_string_map_copies_its_keys_and_keeps_its_entries_in_place)
{
    AUTO(string_map_free) struct string_map map = {0};
    assert_null(string_map_find(&map, TEXT_KEY("")));
    struct map_entry *entries[KEYS];
    char text[16];
    for (int i = 0; i < KEYS; i++) {
        snprintf(text, sizeof text, "%d", i / 2);
        entries[i] = string_map_insert(&map, TEXT_KEY(text, i % 2));
        assert_int_equal(entries[i]->value, 0);
        entries[i]->value = i + 1;
    }
    for (int i = 0; i < KEYS; i++) {
        AUTO_FREE char *again = xformat("%d", i / 2);
        assert_ptr_equal(string_map_find(&map, TEXT_KEY(again, i % 2)), entries[i]);
        assert_null(string_map_find(&map, TEXT_KEY(again, 2)));
    }
    uint64_t sum = 0;
    string_map_for_each (entry, &map)
        sum += entry->value;
    assert_int_equal(sum, KEYS * (KEYS + 1) / 2);
}

TEST(texts_with_one_hash_stay_apart)
{
    AUTO(string_map_free) struct string_map map = {0};
    uint64_t texts[KEYS][2];
    for (uint64_t i = 0; i < KEYS; i++) {
        /* The second word cancels all that the first did to the hash. */
        texts[i][0] = i;
        texts[i][1] = hash_mix(hash_mix(0, sizeof *texts), i);
        assert_int_equal(hash_bytes(texts[i], sizeof *texts), hash_bytes(texts[0], sizeof *texts));
    }
    for (int round = 0; round < 2; round++)
        for (size_t i = 0; i < KEYS; i++)
            assert_int_equal(
                string_map_intern(&map, (struct string_key){texts[i], .length = sizeof *texts}),
                i + 1);
    size_t visited = 0;
    string_map_for_each (entry, &map)
        visited++;
    assert_int_equal(visited, KEYS);
}

TEST(numbers_with_one_hash_stay_apart)
{
    AUTO(string_map_free) struct string_map map = {0};
    for (uint64_t i = 0; i < KEYS; i++)
        assert_int_equal(string_map_intern(&map, NUMBERS_KEY(i, hash_mix(hash_bytes("", 0), i))),
                         i + 1);
}

TEST(a_vector_can_push_its_own_item_while_it_grows)
{
    AUTO(vector_free) struct VECTOR(uint64_t) list = {0};
    vector_for_each (item, &list)
        fail();
    vector_push(&list, 0);
    while (list.count < 1000)
        vector_push(&list, *vector_last(&list) + 1);
    uint64_t expected = 0;
    vector_for_each (item, &list)
        assert_int_equal(*item, expected++);
    assert_int_equal(expected, 1000);
    vector_free(&list);
    assert_true(!list.items && !list.count && !list.capacity);
}

TEST(a_search_of_a_sorted_vector_agrees_with_counting)
{
    struct random random = {2};
    for (size_t size = 0; size < 40; size++) {
        AUTO(vector_free) struct VECTOR(double) list = {0};
        while (list.count < size)
            vector_push(&list, (double)random_below(&random, 12));
        vector_sort(&list, compare_doubles);
        for (int wanted = 0; wanted <= 12; wanted++) {
            size_t smaller = 0;
            vector_for_each (item, &list)
                smaller += *item < wanted;
            size_t found = PARTITION_POINT(i, list.count, list.items[i] < wanted);
            assert_int_equal(found, smaller);
        }
    }
}

TEST(a_search_spans_all_64_bits)
{
    uint64_t found = PARTITION_POINT(i, UINT64_MAX, i < UINT64_MAX - 2);
    assert_int_equal(found, UINT64_MAX - 2);
}

static int compare_high_halves(const void *left, const void *right, void *context)
{
    (void)context;
    return COMPARE(*(const uint64_t *)left >> 32, *(const uint64_t *)right >> 32);
}

TEST(rows_are_sorted_stably_however_late_they_come)
{
    struct random random = {2};
    for (uint32_t lateness = 1; lateness <= 4 * KEYS; lateness *= 3) {
        uint64_t rows[KEYS], sum = 0;
        for (uint32_t i = 0; i < KEYS; i++)
            sum += rows[i] = map_key_pair((i + random_next(&random) % lateness) / 3, i);
        sort_nearly_ordered(rows, KEYS, sizeof *rows, compare_high_halves, NULL);
        for (size_t i = 0; i < KEYS; i++) {
            assert_true(!i || rows[i - 1] < rows[i]);
            sum -= rows[i];
        }
        assert_int_equal(sum, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array_through_insertions_and_removals),
        cmocka_unit_test(a_string_map_copies_its_keys_and_keeps_its_entries_in_place),
        cmocka_unit_test(texts_with_one_hash_stay_apart),
        cmocka_unit_test(numbers_with_one_hash_stay_apart),
        cmocka_unit_test(a_vector_can_push_its_own_item_while_it_grows),
        cmocka_unit_test(a_search_of_a_sorted_vector_agrees_with_counting),
        cmocka_unit_test(a_search_spans_all_64_bits),
        cmocka_unit_test(rows_are_sorted_stably_however_late_they_come),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
