/* --from, --search and --view balance, and concurrency under a selection. */
#include "support/sketch.h"

#include "base/clock.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/waits/span.h"

#include <math.h>

static size_t row_count(const json_t *view)
{
    return json_array_size(json_object_get(view, "rows"));
}

static void sketch_recursion(struct sketch *sketch)
{
    sketch_run(sketch);
    sketch_cpu(sketch, "main;walk;visit;walk;leaf", 90);
    sketch_cpu(sketch, "main;other;walk", 6);
    sketch_cpu(sketch, "main;Idle", 4);
}

TEST(a_tree_from_a_recursive_function_has_the_callees_of_its_inner_calls)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    sketch_recursion(&sketch);
    AUTO(auto_json)
    json_t *tree = sketch_view(&sketch, "tree", (struct query_options){.from = "walk"});
    assert_int_equal(row_count(tree), 2);
    assert_near(cell_of(tree, "walk", "total_pct"), 96, 1e-6);
    assert_near(cell_of(tree, "leaf", "total_pct"), 90, 1e-6);
    assert_near(cell_of(tree, "leaf", "depth"), 1, 0);
}

TEST(its_callers_carry_its_callees_time)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    sketch_recursion(&sketch);
    AUTO(auto_json)
    json_t *tree = sketch_view(&sketch, "callers",
                               (struct query_options){.from = "walk", .keep_recursion = true});
    assert_near(cell_of(tree, "walk", "total_pct"), 96, 1e-6);
    assert_near(cell_of(tree, "visit", "total_pct"), 90, 1e-6);
    assert_near(cell_of(tree, "other", "total_pct"), 6, 1e-6);
}

TEST(a_search_keeps_the_rows_above_what_it_finds)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    sketch_recursion(&sketch);
    AUTO(auto_json)
    json_t *tree = sketch_view(&sketch, "tree", (struct query_options){.search = "idl"});
    assert_int_equal(row_count(tree), 2);
    assert_near(cell_of(tree, "main", "total_pct"), 100, 1e-6);
    assert_near(cell_of(tree, "Idle", "total_pct"), 4, 1e-6);
}

TEST(a_search_finds_modules_and_threads_by_their_names)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    sketch_recursion(&sketch);
    sketch_thread(&sketch, "packer");
    sketch.module = "/lib/libz.so";
    sketch_cpu(&sketch, "deflate", 25);
    AUTO(auto_json)
    json_t *modules = sketch_view(&sketch, "modules", (struct query_options){.search = "libz"});
    AUTO(auto_json)
    json_t *threads = sketch_view(&sketch, "threads", (struct query_options){.search = "PACK"});
    assert_int_equal(row_count(modules) + row_count(threads), 2);
    assert_near(cell_of(modules, "libz.so", "self_pct"), 20, 1e-6);
    assert_near(cell_of(threads, "packer", "total_pct"), 20, 1e-6);
}

TEST(spinning_in_openmp_is_no_work)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    sketch_run(&sketch);
    sketch_cpu(&sketch, "main;GOMP_parallel;body", 80);
    sketch_thread(&sketch, "light");
    sketch_cpu(&sketch, "gomp_thread_start;body", 20);
    sketch_cpu(&sketch, "gomp_thread_start;gomp_barrier_wait", 60);
    AUTO(auto_json) json_t *balance = sketch_view(&sketch, "balance", (struct query_options){0});
    assert_near(cell_of(balance, "[all work]", "imbalance_pct"), 37.5, 1e-6);
    assert_null(row_named(json_object_get(balance, "rows"), "gomp_barrier_wait"));
}

static void sketch_busy(struct sketch *sketch, const char *stack, uint64_t ms)
{
    sketch_cpu(sketch, stack, (double)ms);
    span_add(sketch->store,
             &(struct span){0, ms * MILLISECOND, ms * MILLISECOND, 0, sketch->thread});
}

static double elapsed_ms(const json_t *concurrency)
{
    double sum = 0;
    for (size_t i = 0; i < row_count(concurrency); i++)
        sum += json_number_value(
            json_object_get(json_array_get(json_object_get(concurrency, "rows"), i), "elapsed_us"));
    return sum / 1000;
}

static void start_rank(struct sketch *sketch, uint32_t rank)
{
    struct run *run = sketch_run(sketch);
    run->has_rank = true;
    run->rank = rank;
    run->started_unix_ns = SECOND;
}

TEST(ranks_run_side_by_side)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    for (uint32_t rank = 0; rank < 3; rank++) {
        start_rank(&sketch, rank);
        sketch_busy(&sketch, "main;solve", 200);
    }
    AUTO(auto_json)
    json_t *view =
        sketch_view(&sketch, "concurrency", (struct query_options){.time = "20ms..180ms"});
    assert_near(elapsed_ms(view), 160, 1e-3);
    assert_near(
        json_number_value(json_object_get(json_object_get(view, "summary"), "mean_threads")), 3,
        1e-3);
}

TEST(spinning_in_mpi_is_a_wait_of_its_caller)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    sketch_run(&sketch);
    sketch_cpu(&sketch, "main;exchange", 40);
    sketch_cpu(&sketch, "main;exchange;MPI_Barrier;ucp_worker_progress", 60);
    span_add(sketch.store,
             &(struct span){0, 100 * MILLISECOND, 100 * MILLISECOND, 0, sketch.thread});
    AUTO(auto_json) json_t *view = sketch_view(&sketch, "elapsed", (struct query_options){0});
    assert_null(row_named(json_object_get(view, "rows"), "ucp_worker_progress"));
    assert_near(cell_of(view, "exchange", "elapsed_us"), 100000, 1);
    assert_near(cell_of(view, "exchange", "cpu_us"), 40000, 1);
    assert_near(cell_of(view, "exchange", "stall_us"), 60000, 1);
}

TEST(the_cores_of_several_ranks_are_not_known)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    for (uint32_t rank = 0; rank < 2; rank++) {
        start_rank(&sketch, rank);
        sketch_busy(&sketch, "main;solve", rank ? 100 : 200);
    }
    AUTO(auto_json) json_t *view = sketch_view(&sketch, "summary", (struct query_options){0});
    const json_t *verdict = json_object_get(json_object_get(view, "summary"), "verdict");
    assert_non_null(strstr(json_string_value(verdict), "kept 1.5 threads at work"));
}

TEST(a_frame_of_two_processes_is_measured_in_both)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    sketch_run(&sketch);
    sketch_busy(&sketch, "main;draw", 200);
    thread_id first = sketch.thread;
    sketch_thread(&sketch, "other");
    process_id other = process_add(sketch.store, &(struct process){.run = 1, .pid = 999});
    thread_edit(sketch.store, sketch.thread)->process = other;
    sketch_busy(&sketch, "main;draw", 200);
    text_id name = text_intern(sketch.store, "tick");
    marked_frame_add(sketch.store, &(struct marked_frame){20 * MILLISECOND, 10 * MILLISECOND, first,
                                                          .name = name});
    marked_frame_add(sketch.store, &(struct marked_frame){100 * MILLISECOND, 40 * MILLISECOND,
                                                          sketch.thread, .name = name});
    AUTO(auto_json)
    json_t *both = sketch_view(&sketch, "concurrency", (struct query_options){.frame = "tick:1"});
    assert_near(elapsed_ms(both), 50, 1e-3);
    AUTO(auto_json)
    json_t *one = sketch_view(&sketch, "concurrency",
                              (struct query_options){.frame = "tick:1", .process = "999"});
    assert_near(elapsed_ms(one), 40, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_from_a_recursive_function_has_the_callees_of_its_inner_calls),
        cmocka_unit_test(its_callers_carry_its_callees_time),
        cmocka_unit_test(a_search_keeps_the_rows_above_what_it_finds),
        cmocka_unit_test(a_search_finds_modules_and_threads_by_their_names),
        cmocka_unit_test(spinning_in_openmp_is_no_work),
        cmocka_unit_test(ranks_run_side_by_side),
        cmocka_unit_test(spinning_in_mpi_is_a_wait_of_its_caller),
        cmocka_unit_test(the_cores_of_several_ranks_are_not_known),
        cmocka_unit_test(a_frame_of_two_processes_is_measured_in_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
