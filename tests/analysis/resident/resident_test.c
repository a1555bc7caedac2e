#include "support/sketch.h"

#include "base/clock.h"
#include "query/resident/division.h"
#include "query/resident/sizes.h"
#include "store/tables/property.h"
#include "store/tables/resident/oom_kill.h"

#include <math.h>

#define MB (UINT64_C(1) << 20)

static void begin(struct sketch *sketch)
{
    sketch_run(sketch);
    sketch_cpu(sketch, "main;work", 10);
    run_edit(sketch->store, 1)->wall_ns = 10 * SECOND;
    run_edit(sketch->store, 1)->finished = true;
}

static process_id add_child(struct sketch *sketch, uint32_t pid)
{
    process_id child = process_add(sketch->store, &(struct process){1, 1, .pid = pid});
    thread_add(sketch->store, &(struct thread){.process = child, .tid = pid});
    return child;
}

static void add_size(struct sketch *sketch, process_id process, double second, double megabytes,
                     uint64_t repeated)
{
    uint64_t bytes = (uint64_t)(megabytes * MB);
    resident_size_add(sketch->store, &(struct resident_size){(uint64_t)(second * SECOND), bytes,
                                                             bytes, 0, repeated, bytes, process});
}

static void add_part(struct sketch *sketch, process_id process, uint64_t second,
                     enum resident_use use, uint64_t megabytes, uint64_t unique)
{
    resident_part_add(sketch->store, &(struct resident_part){second * SECOND, megabytes * MB,
                                                             unique * MB, process, use, true});
}

static bool says(struct sketch *sketch, const char *view, const char *words)
{
    AUTO(auto_json) json_t *result = sketch_view(sketch, view, (struct query_options){0});
    AUTO_FREE char *text = json_dumps(result, 0);
    return strstr(text, words);
}

/* A curve gives megabytes for each second of ten. */
static bool is_said_to_grow(double (*curve)(double second))
{
    AUTO(sketch_free) struct sketch sketch = {0};
    begin(&sketch);
    for (int step = 0; step < 200; step++)
        add_size(&sketch, 1, step / 20.0, curve(step / 20.0), 0);
    return says(&sketch, "summary", "only grows");
}

static double leak(double second)
{
    return 10 + 5 * second;
}
static double leak_in_steps(double second)
{
    return 10 + 4 * floor(second * 2);
}
static double leak_after_warm_up(double second)
{
    return 100 * fmin(second, 1) + 5 * second;
}
static double leak_and_teardown(double second)
{
    return second < 9.8 ? leak(second) : 3;
}
static double warm_up(double second)
{
    return 10 + 50 * fmin(second, 7);
}
static double filling_cache(double second)
{
    return 200 * (1 - exp(-second / 4));
}
static double phases(double second)
{
    return 10 + 100 * floor(second / 4);
}
static double collected(double second)
{
    return 50 + 2 * second + 40 * fmod(second, 1.1);
}
static double creep(double second)
{
    return 500 + second / 2;
}

TEST(steady_growth_to_the_end_is_told)
{
    assert_true(is_said_to_grow(leak));
    assert_true(is_said_to_grow(leak_in_steps));
    assert_true(is_said_to_grow(leak_after_warm_up));
    assert_true(is_said_to_grow(leak_and_teardown));
}

TEST(warm_ups_phases_and_collections_are_no_leaks)
{
    assert_false(is_said_to_grow(warm_up));
    assert_false(is_said_to_grow(filling_cache));
    assert_false(is_said_to_grow(phases));
    assert_false(is_said_to_grow(collected));
    assert_false(is_said_to_grow(creep));
}

TEST(the_total_counts_shared_pages_once_and_drops_ended_processes)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    begin(&sketch);
    process_id child = add_child(&sketch, 77);
    process_edit(sketch.store, child)->end_ns = 3 * SECOND;
    add_size(&sketch, 1, 1, 100, 0);
    add_size(&sketch, child, 2, 110, 100 * MB);
    AUTO(vector_free) struct resident_points all = {0}, own = {0};
    const struct query *query = sketch_query(&sketch, (struct query_options){0});
    query_resident_sizes(query, 1, 0, &all);
    query_resident_sizes(query, 1, child, &own);
    assert_int_equal(all.count, 3);
    assert_int_equal(all.items[1].bytes, 110 * MB);
    assert_int_equal(all.items[2].bytes, 100 * MB);
    assert_int_equal(own.items[0].bytes, 110 * MB);
}

TEST(the_view_takes_the_greatest_scan_of_what_is_chosen)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    begin(&sketch);
    process_id child = add_child(&sketch, 77);
    add_part(&sketch, 1, 1, RESIDENT_HEAP, 400, 400);
    add_part(&sketch, child, 1, RESIDENT_HEAP, 410, 10);
    add_part(&sketch, 1, 2, RESIDENT_ALLOCATOR, 412, 412);
    add_part(&sketch, 1, 5, RESIDENT_HEAP, 20, 20);
    add_part(&sketch, child, 5, (enum resident_use)99, 30, 30);

    AUTO(auto_json) json_t *all = sketch_view(&sketch, "resident", (struct query_options){0});
    assert_near(cell_of(all, "heap", "bytes"), 410.0 * MB, 0);
    assert_near(cell_of(all, "allocator", "bytes"), 0, 0);
    AUTO(auto_json)
    json_t *one = sketch_view(&sketch, "resident", (struct query_options){.process = "77"});
    assert_near(cell_of(one, "heap", "bytes"), 410.0 * MB, 0);
    AUTO(auto_json)
    json_t *late = sketch_view(&sketch, "resident", (struct query_options){.time = "4..6"});
    assert_near(cell_of(late, "other", "bytes"), 30.0 * MB, 0);
}

TEST(a_peak_between_scans_is_counted_and_not_divided)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    begin(&sketch);
    add_part(&sketch, 1, 1, RESIDENT_HEAP, 40, 40);
    add_size(&sketch, 1, 2, 100, 0);
    AUTO(auto_json) json_t *view = sketch_view(&sketch, "resident", (struct query_options){0});
    assert_near(cell_of(view, "heap", "bytes"), 40.0 * MB, 0);
    assert_near(cell_of(view, "other", "bytes"), 60.0 * MB, 0);
    assert_true(says(&sketch, "resident", "between two scans"));
}

TEST(a_death_is_explained_only_as_far_as_it_is_known)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    begin(&sketch);
    add_size(&sketch, 1, 9, 95, 0);
    property_add(
        sketch.store,
        &(struct property){1, text_intern(sketch.store, PROPERTY_MEMORY_LIMIT), 0, 100 * MB});
    run_edit(sketch.store, 1)->exit_status = 137;
    assert_false(says(&sketch, "summary", "lack of memory"));

    run_edit(sketch.store, 1)->finished = false;
    assert_true(says(&sketch, "summary", "breaks off"));
    assert_false(says(&sketch, "summary", "lack of memory"));

    oom_kill_add(sketch.store, &(struct oom_kill){9 * SECOND, 1, false});
    assert_true(says(&sketch, "summary", "just as the kernel killed a process"));
    oom_kill_edit(sketch.store, 1)->died_of_sigkill = true;
    assert_true(says(&sketch, "summary", "was killed for lack of memory"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_growth_to_the_end_is_told),
        cmocka_unit_test(warm_ups_phases_and_collections_are_no_leaks),
        cmocka_unit_test(the_total_counts_shared_pages_once_and_drops_ended_processes),
        cmocka_unit_test(the_view_takes_the_greatest_scan_of_what_is_chosen),
        cmocka_unit_test(a_peak_between_scans_is_counted_and_not_divided),
        cmocka_unit_test(a_death_is_explained_only_as_far_as_it_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
