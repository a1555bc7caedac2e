#include "support/unit.h"

#include "base/clock.h"
#include "collect/resident/rows/division.h"
#include "collect/resident/rows/sizes.h"

#include <sys/mman.h>
#include <unistd.h>

#define MB (UINT64_C(1) << 20)

static double bytes_within(const struct page_runs *runs, const char *start, size_t size)
{
    double bytes = 0;
    vector_for_each (run, runs)
        if (run->start < (uintptr_t)start + size && run->end > (uintptr_t)start)
            bytes += run->share * (double)(LESSER(run->end, (uintptr_t)start + size) -
                                           GREATER(run->start, (uintptr_t)start));
    return bytes;
}

TEST(a_scan_counts_written_pages_and_not_those_only_reserved_or_read)
{
    char *start = mmap(NULL, 1024 * MB, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(start != MAP_FAILED);
    madvise(start, 1024 * MB, MADV_NOHUGEPAGE);
    memset(start + 700 * MB, 1, 4 * MB);
    for (size_t at = 0; at < 32 * MB; at += 4096)
        assert_int_equal(((volatile char *)start)[at], 0);
    struct resident_reading reading = resident_reading_take((uint32_t)getpid(), false);
    AUTO(vector_free) struct page_runs runs = {0};
    assert_true(pages_scan(&reading, NULL, &runs));
    assert_int_equal((uint64_t)bytes_within(&runs, start + 32 * MB, 992 * MB), 4 * MB);
    assert_true(bytes_within(&runs, start, 32 * MB) < 16 * MB);
    munmap(start, 1024 * MB);
}

static struct process_division divide(const struct page_run *runs, size_t run_count,
                                      struct heap_block *blocks, size_t block_count)
{
    struct process_division division = {0};
    division_make(&(struct division_input){&(struct scanned_process){.run_count = run_count}, runs,
                                           .blocks = &(struct heap_blocks){blocks, block_count, 0}},
                  &division);
    return division;
}

TEST(blocks_get_only_their_resident_pages)
{
    const struct page_run runs[] = {{10 * MB, 20 * MB, 1, PAGES_BREAK, false},
                                    {100 * MB, 103 * MB, 1, PAGES_ANONYMOUS, true},
                                    {200 * MB, 205 * MB, 1, PAGES_SHARED, false}};
    struct heap_block blocks[] = {
        {16 * MB, 50 * MB, 1, .thread = 1, .stack = 1, .kind = HEAP_BLOCK},
        {90 * MB, 50 * MB, 1, .thread = 1, .stack = 2, .kind = HEAP_MAPPING},
        {200 * MB, 5 * MB, 1, .thread = 1, .stack = 3, .kind = HEAP_MAPPING},
    };
    struct process_division division = divide(runs, LENGTH(runs), blocks, LENGTH(blocks));
    assert_int_equal(division.bytes[RESIDENT_HEAP], 4 * MB);
    assert_int_equal(division.bytes[RESIDENT_ALLOCATOR], 6 * MB);
    assert_int_equal(division.bytes[RESIDENT_MAPPINGS], 3 * MB);
    assert_int_equal(division.unique_bytes[RESIDENT_MAPPINGS], 0);
    assert_int_equal(division.bytes[RESIDENT_SHARED], 5 * MB);
    assert_int_equal(division.stacks.items[2].bytes, 5 * MB);
    vector_free(&division.stacks);
}

TEST(sampled_blocks_never_stand_for_more_than_is_there)
{
    const struct page_run run = {10 * MB, 20 * MB, 1, PAGES_ANONYMOUS, false};
    struct heap_block blocks[] = {{10 * MB, 9 * MB, MB, .thread = 1, .stack = 1},
                                  {19 * MB, 64, MB, .thread = 1, .stack = 2},
                                  {19 * MB + 64, 64, MB, .thread = 1, .stack = 2}};
    struct process_division division = divide(&run, 1, blocks, LENGTH(blocks));
    assert_in_range(division.bytes[RESIDENT_HEAP], 10 * MB - 4, 10 * MB + 4);
    assert_in_range(division.stacks.items[0].bytes, 9 * MB, 9 * MB + MB / 100);
    assert_int_equal(division.stacks.items[1].count, 2);
    vector_free(&division.stacks);
}

TEST(a_day_of_swings_takes_few_rows_and_keeps_its_peak)
{
    AUTO(auto_store) struct store *store = store_new();
    struct size_log log = {0};
    for (uint64_t step = 1; step < 864000; step++) {
        struct resident_reading reading = {.anonymous = (100 + step % 7 * 10) * MB,
                                           .greatest = (step < 500000 ? 160 : 900) * MB};
        size_log_take(&log, store, step * 100 * MILLISECOND, &reading, 0);
    }
    uint64_t greatest = 0;
    table_for_each (row, resident_size, store)
        greatest = GREATER(greatest, row->greatest_bytes);
    assert_in_range(resident_size_end(store), 500, 2000);
    assert_int_equal(greatest, 900 * MB);
}

static void touch(struct touch_log *log, struct store *store, stack_id stack, uint64_t faults,
                  uint64_t megabytes)
{
    touch_log_sample(log, &(struct sample_event){0}, (struct sample){0, 1, 1, stack, .count = 1},
                     true);
    struct resident_reading reading = {.anonymous = megabytes * MB, .faults = log->faults + faults};
    touch_log_read(log, store, 0, &reading, 1, SECOND);
}

TEST(touches_count_huge_pages_and_explain_the_size_only_while_little_is_given_back)
{
    AUTO(auto_store) struct store *store = store_new();
    AUTO(touch_log_free) struct touch_log log = {0};
    touch(&log, store, 1, 0, 1);
    touch(&log, store, 1, 5, 11);
    assert_int_equal(log.held.items[0].weight, 10 * MB);
    assert_true(touch_log_share_held(&log) == 1);
    touch(&log, store, 2, 20 * MB / (uint64_t)getpagesize(), 11);
    assert_int_equal(log.held.items[1].weight, 20 * MB);
    assert_true(touch_log_share_held(&log) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scan_counts_written_pages_and_not_those_only_reserved_or_read),
        cmocka_unit_test(blocks_get_only_their_resident_pages),
        cmocka_unit_test(sampled_blocks_never_stand_for_more_than_is_there),
        cmocka_unit_test(a_day_of_swings_takes_few_rows_and_keeps_its_peak),
        cmocka_unit_test(
            touches_count_huge_pages_and_explain_the_size_only_while_little_is_given_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
