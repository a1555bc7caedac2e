/* What is said of made-up heaps, each sampled many times over. */
#include "support/heap_sketch.h"

#include "base/clock.h"
#include "store/tables/resident/resident_part.h"

#include <math.h>
#include <string.h>

enum {
    USUAL_INTERVAL = 512 << 10,
    LENGTH_MS = 1000,
    TRIALS = 40,
};

static char *verdict_of(struct heap_sketch *heap, struct query_options options)
{
    AUTO(auto_json) json_t *view = sketch_view(&heap->sketch, "heap", options);
    return json_dumps(json_object_get(json_object_get(view, "summary"), "verdict"),
                      JSON_ENCODE_ANY);
}

typedef void workload(struct heap_sketch *heap);

/* In how many trials the verdict holds the words. */
static int times_said(workload *fill, const char *words)
{
    struct random random = {7};
    int times = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        AUTO(heap_sketch_free) struct heap_sketch heap = {.random = random};
        heap_sketch_run(&heap, LENGTH_MS, trial ? USUAL_INTERVAL : 1);
        fill(&heap);
        random = heap.random;
        AUTO_FREE char *verdict = verdict_of(&heap, (struct query_options){0});
        times += strstr(verdict, words) != NULL;
    }
    return times;
}

/* 500 kB every 5 ms between two times. Each block lives for `life`, but not beyond `last`. */
static void stream(struct heap_sketch *heap, const char *stack, int from, int to, double life,
                   double last)
{
    for (int time = from; time < to; time += 5) {
        double freed = life > 0 && time + life < LENGTH_MS ? time + life : last;
        heap_sketch_blocks(heap, stack, 1000, 500, time, last > 0 ? fmin(freed, last) : freed);
    }
}

static void leak_beside_a_larger_table(struct heap_sketch *heap)
{
    heap_sketch_blocks(heap, "main:3;fill_table:9", 400000, 1000, 20, NEVER);
    stream(heap, "main:4;serve:20;remember:31", 0, LENGTH_MS, 0, NEVER);
    stream(heap, "main:4;serve:21;cache:40", 0, LENGTH_MS, 200, NEVER);
}

static void growth_that_is_freed_at_exit(struct heap_sketch *heap)
{
    stream(heap, "main;keep:5", 0, 900, 0, 960);
}

static void doubling_vector(struct heap_sketch *heap)
{
    for (int step = 0; step < 8; step++)
        heap_sketch_blocks(heap, "main;push:7", 1, (uint64_t)1000000 << step, ldexp(4.4, step),
                           step < 7 ? ldexp(4.4, step + 1) + 0.01 : NEVER);
}

TEST(growth_is_named_whether_or_not_it_is_freed_at_the_end)
{
    assert_in_range(times_said(leak_beside_a_larger_table,
                               "Memory from remember (app.c:31), called from serve, keeps growing"),
                    TRIALS - 2, TRIALS);
    assert_int_equal(times_said(leak_beside_a_larger_table, "cache"), 0);
    assert_int_equal(times_said(leak_beside_a_larger_table, "of it from fill_table (app.c:9)"),
                     TRIALS);
    assert_in_range(times_said(growth_that_is_freed_at_exit, "freed only at the end"), TRIALS - 2,
                    TRIALS);
    assert_int_equal(times_said(doubling_vector, "push (app.c:7) keeps growing"), TRIALS);
}

static void many_small_leaks(struct heap_sketch *heap)
{
    for (int time = 0; time < LENGTH_MS; time += 5) {
        AUTO_FREE char *stack = xformat("main;step:%d", time + 1);
        heap_sketch_blocks(heap, stack, 1000, 500, time, NEVER);
    }
}

TEST(growth_from_many_lines_is_that_of_the_heap)
{
    assert_in_range(times_said(many_small_leaks, "The heap keeps growing"), TRIALS - 2, TRIALS);
}

static void long_warm_up(struct heap_sketch *heap)
{
    stream(heap, "main;warm", 0, 700, 0, NEVER);
}

static void bounded_caches(struct heap_sketch *heap)
{
    stream(heap, "main;quick", 0, LENGTH_MS, 100, NEVER);
    stream(heap, "main;slow", 0, LENGTH_MS, 450, NEVER);
}

static void cache_that_saturates(struct heap_sketch *heap)
{
    for (int time = 0; time < LENGTH_MS; time += 5)
        heap_sketch_blocks(heap, "main;memo", (uint64_t)(5000 * exp(-time / 200.0)), 500, time,
                           NEVER);
}

static void phases(struct heap_sketch *heap)
{
    for (int start = 0; start < 999; start += 333)
        stream(heap, "main;batch", start, start + 330, 0, start + 331);
}

static void late_phase(struct heap_sketch *heap)
{
    stream(heap, "main;read", 0, 500, 0, 600);
    stream(heap, "main;write", 900, LENGTH_MS, 0, NEVER);
}

static void vector_filled_early(struct heap_sketch *heap)
{
    for (int step = 0; step < 8; step++)
        heap_sketch_blocks(heap, "main;push", 1, (uint64_t)1000000 << step, ldexp(3, step),
                           step < 7 ? ldexp(3, step + 1) + 0.01 : NEVER);
}

TEST(what_levels_off_or_comes_and_goes_is_no_growth)
{
    workload *const workloads[] = {long_warm_up, bounded_caches, cache_that_saturates,
                                   phases,       late_phase,     vector_filled_early};
    for (size_t i = 0; i < LENGTH(workloads); i++) {
        int times = times_said(workloads[i], "grow");
        if (times)
            fail_msg("workload %zu was said to grow %d times", i, times);
    }
}

static void churn(struct heap_sketch *heap)
{
    for (int time = 0; time < LENGTH_MS; time += 5) {
        heap_sketch_blocks(heap, "main;format:12;xmalloc:90", 10000, 48, time, time + 0.0001);
        heap_sketch_blocks(heap, "main;rarely:15;xmalloc:90", 2, 48, time, time + 0.0001);
    }
}

TEST(short_lived_blocks_are_named_above_the_programs_allocator)
{
    assert_int_equal(times_said(churn, "worth reusing in format (app.c:12), through xmalloc"),
                     TRIALS);
    assert_int_equal(times_said(bounded_caches, "reusing"), 0);
}

static void add_scan(struct heap_sketch *heap, uint64_t time, uint64_t live, uint64_t free_bytes)
{
    resident_part_add(heap->sketch.store, &(struct resident_part){time * MILLISECOND, live, live, 1,
                                                                  RESIDENT_HEAP, true});
    resident_part_add(heap->sketch.store,
                      &(struct resident_part){time * MILLISECOND, free_bytes, free_bytes, 1,
                                              RESIDENT_ALLOCATOR, true});
}

static void thin_out(struct heap_sketch *heap, double time)
{
    heap_sketch_blocks(heap, "main;drop:4", 900000, 100, 10, time);
    heap_sketch_blocks(heap, "main;pin:5", 100000, 100, 10, NEVER);
    add_scan(heap, 100, 100000000, 0);
    add_scan(heap, 999, 10000000, 90000000);
}

static void thinned_out_early(struct heap_sketch *heap)
{
    thin_out(heap, 300);
}

static void thinned_out_at_exit(struct heap_sketch *heap)
{
    thin_out(heap, 990);
}

static void tiny_blocks(struct heap_sketch *heap)
{
    heap_sketch_blocks(heap, "main;node:6", 4000000, 8, 10, NEVER);
    add_scan(heap, 500, 32000000, 96000000);
}

static void runtime_with_its_own_mappings(struct heap_sketch *heap)
{
    heap_sketch_blocks(heap, "main;setup:2", 1000, 1000, 10, NEVER);
    add_scan(heap, 500, 1000000, 96000000);
}

TEST(free_memory_that_stays_resident_is_fragmentation_unless_the_program_is_ending)
{
    assert_int_equal(times_said(thinned_out_early, "90.0 MB of the 100 MB resident"), TRIALS);
    assert_int_equal(times_said(thinned_out_early, "100% are from pin (app.c:5)"), TRIALS);
    assert_int_equal(times_said(thinned_out_at_exit, "fragmented"), 0);
    assert_int_equal(times_said(runtime_with_its_own_mappings, "allocator"), 0);
    assert_int_equal(times_said(tiny_blocks, "fragmented"), 0);
    assert_int_equal(times_said(tiny_blocks, "headers and padding"), TRIALS);
}

static void large_reserve(struct heap_sketch *heap)
{
    heap_sketch_blocks(heap, "main;reserve:3", 1, 900000000, 10, NEVER);
    heap_sketch_blocks(heap, "main;spike:4", 1, 100000000, 20, 600);
    add_scan(heap, 500, 100000000, 0);
    resident_stack_add(
        heap->sketch.store,
        &(struct resident_stack){500 * MILLISECOND, 100000000, 100000000, heap->sketch.thread,
                                 .stack = sketch_stack(&heap->sketch, "main;spike:4")});
}

TEST(pages_in_ram_come_before_space_that_is_untouched)
{
    assert_int_equal(
        times_said(large_reserve, "\"Resident memory peaked at 100 MB, 100% of it from spike"),
        TRIALS);
    assert_int_equal(times_said(large_reserve, "at least 90% of the heap was untouched"), TRIALS);
}

TEST(the_view_over_time_has_the_most_of_each_stretch)
{
    AUTO(heap_sketch_free) struct heap_sketch heap = {0};
    heap_sketch_run(&heap, LENGTH_MS, 1);
    heap_sketch_blocks(&heap, "main;base", 1, 100, 10, NEVER);
    heap_sketch_blocks(&heap, "main;spike", 1, 900, 600, 601);
    AUTO(auto_json)
    json_t *view = sketch_view(&heap.sketch, "growth", (struct query_options){.limit = 4});
    assert_near(cell_of(view, "base", "heap_bytes"), 100, 0);
    assert_near(cell_of(view, "spike", "heap_bytes"), 1000, 0);
    assert_near(cell_of(view, "spike", "start_us"), 500000, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(growth_is_named_whether_or_not_it_is_freed_at_the_end),
        cmocka_unit_test(growth_from_many_lines_is_that_of_the_heap),
        cmocka_unit_test(what_levels_off_or_comes_and_goes_is_no_growth),
        cmocka_unit_test(short_lived_blocks_are_named_above_the_programs_allocator),
        cmocka_unit_test(
            free_memory_that_stays_resident_is_fragmentation_unless_the_program_is_ending),
        cmocka_unit_test(pages_in_ram_come_before_space_that_is_untouched),
        cmocka_unit_test(the_view_over_time_has_the_most_of_each_stretch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
