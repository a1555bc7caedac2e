#include "support/sketch.h"

#include "analysis/threads/concurrency.h"
#include "base/clock.h"
#include "base/random.h"
#include "import/load.h"
#include "query/sums/tree.h"
#include "report/views.h"
#include "store/file/writer.h"
#include "store/tables/calls/uncounted.h"
#include "store/tables/waits/span.h"

#include <math.h>

#define VIEW(name, view, ...)                                                                      \
    AUTO(auto_json) json_t *name = sketch_view(&sketch, view, (struct query_options){__VA_ARGS__})

static size_t row_count(const json_t *view)
{
    return json_array_size(json_object_get(view, "rows"));
}

/* 1,000 ms of CPU time and 700 ms of waits. */
static struct sketch two_threads(void)
{
    struct sketch sketch = {.first_line = 1};
    sketch_run(&sketch);
    sketch_cpu(&sketch, "main;parse:10", 100);
    sketch_cpu(&sketch, "main;walk;walk;walk:21;+visit:30", 300);
    sketch_wait(&sketch, "main;parse;read", 300);
    sketch_cpu(&sketch, "main;walk:22", 200);
    sketch_thread(&sketch, "worker");
    sketch_cpu(&sketch, "work;parse:11", 400);
    sketch_wait(&sketch, "work;nap", 400);
    return sketch;
}

TEST(recursion_is_counted_once)
{
    AUTO(sketch_free) struct sketch sketch = two_threads();
    VIEW(view, "functions", 0);
    assert_true(cell_of(view, "walk", "total_us") == 500e3);
    assert_true(cell_of(view, "walk", "self_us") == 200e3);
    assert_true(cell_of(view, "walk", "total_pct") == 50);
    assert_near(cell_of(view, "walk", "total_pct_low"), 46.9, 0.05);
    assert_near(cell_of(view, "walk", "total_pct_high"), 53.1, 0.05);
    assert_true(isnan(cell_of(view, "walk", "calls")));
}

TEST(functions_have_cpu_and_wall_time_in_each_thread)
{
    AUTO(sketch_free) struct sketch sketch = two_threads();
    VIEW(whole, "functions", 0);
    assert_true(cell_of(whole, "parse", "total_wall_us") == 800e3);
    assert_true(cell_of(whole, "parse", "total_cpu_per_wall") == 0.625);
    assert_true(cell_of(whole, "parse", "self_cpu_per_wall") == 1);
    VIEW(each, "functions", .per_thread = true);
    assert_true(cell_of(each, "parse", "tid") == 100);
    assert_true(cell_of(each, "parse", "total_cpu_per_wall") == 0.25);
    VIEW(threads, "threads", 0);
    assert_true(cell_of(threads, "worker", "wall_us") == 800e3);
    assert_true(cell_of(threads, "worker", "cpu_per_wall") == 0.5);
}

TEST(every_view_adds_up_to_every_metric)
{
    static const struct {
        const char *name;
        double total_us;
    } metrics[] = {{"cpu", 1000e3}, {"wait", 700e3}, {"wall", 1700e3}};
    static const char *const cases[][2] = {{"functions", "self_us"}, {"tree", "self_us"},
                                           {"callers", "self_us"},   {"graph", "self_us"},
                                           {"lines", "self_us"},     {"modules", "self_us"},
                                           {"threads", "total_us"},  {"processes", "total_us"}};
    AUTO(sketch_free) struct sketch sketch = two_threads();
    for (size_t metric = 0; metric < LENGTH(metrics); metric++)
        for (size_t i = 0; i < LENGTH(cases); i++) {
            VIEW(view, cases[i][0], .metric = metrics[metric].name);
            double sum = 0;
            for (size_t row = 0; row < row_count(view); row++)
                sum += json_number_value(json_object_get(
                    json_array_get(json_object_get(view, "rows"), row), cases[i][1]));
            assert_true(sum == metrics[metric].total_us);
        }
}

TEST(options_select_what_they_say)
{
    static const struct {
        struct query_options options;
        const char *name, *key;
        double expected;
    } cases[] = {
        {{.focus = "^parse$"}, "main", "total_us", 100e3},
        {{.focus = "visit"}, "walk", "total_pct", 100},
        {{.ignore = "visit|work"}, "main", "total_us", 300e3},
        {{.hide = "walk|visit"}, "main", "self_us", 500e3},
        {{.hide = "."}, MARKER_HIDDEN, "self_us", 1000e3},
        {{.no_inline = true}, "walk", "self_us", 500e3},
        {{.thread = "worker"}, "parse", "self_us", 400e3},
        {{.thread = "100"}, "parse", "self_us", 100e3},
        {{.process = "app"}, "parse", "self_us", 500e3},
        {{.time = "0.05..150ms"}, "main", "total_us", 300e3},
        {{.time = "0.6..", .metric = "wait"}, "read", "self_us", 100e3},
        {{.metric = "samples"}, "visit", "self", 300},
    };
    AUTO(sketch_free) struct sketch sketch = two_threads();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO(auto_json) json_t *view = sketch_view(&sketch, "functions", cases[i].options);
        assert_true(cell_of(view, cases[i].name, cases[i].key) == cases[i].expected);
    }
}

TEST(deep_recursion_folds_to_one_round)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    AUTO(buffer_free) struct buffer stack = {0};
    buffer_append_text(&stack, "main");
    for (int i = 0; i < 50000; i++)
        buffer_append_text(&stack, ";even;odd");
    buffer_append_text(&stack, ";leaf");
    sketch_run(&sketch);
    sketch_cpu(&sketch, buffer_text(&stack), 10);
    VIEW(tree, "tree", 0);
    assert_true(row_count(tree) <= 5);
    assert_true(cell_of(tree, "odd", "recursion") == 50000);
    assert_true(cell_of(tree, "leaf", "total_us") == 10e3);
    VIEW(callers, "callers", 0);
    assert_true(row_count(callers) <= 5);
}

TEST(a_hidden_row_with_all_the_time_has_no_exponent)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    sketch_run(&sketch);
    sketch_cpu(&sketch, "main;work", 100);
    AUTO(result_free) struct result tree = {0};
    assert_success(
        view_build("tree", sketch_query(&sketch, (struct query_options){.limit = 1}), &tree));
    assert_true(tree.notes.count);
    assert_non_null(strstr(tree.notes.items[0], "about 100% or less"));
}

TEST(the_graph_has_times_and_calls_at_both_ends)
{
    AUTO(sketch_free) struct sketch sketch = two_threads();
    sketch_calls(&sketch, "main", "parse", 3);
    sketch_calls(&sketch, "work", "parse", 7);
    sketch_calls(&sketch, "parse", "quick", 20);
    VIEW(graph, "graph", 0);
    assert_true(cell_of(graph, "parse", "calls") == 10);
    assert_true(cell_of(graph, "parse", "calls_out") == 20);
    json_t *parse = row_named(json_object_get(graph, "rows"), "parse");
    json_t *from_main = row_named(json_object_get(parse, "callers"), "main");
    assert_true(json_number_value(json_object_get(from_main, "calls")) == 3);
    assert_true(json_number_value(json_object_get(from_main, "total_us")) == 100e3);
    assert_true(json_number_value(json_object_get(from_main, "total_wall_us")) == 400e3);
    assert_non_null(row_named(json_object_get(parse, "callees"), "quick"));
}

TEST(the_flat_profile_never_gives_0_for_what_was_not_counted)
{
    AUTO(sketch_free) struct sketch sketch = two_threads();
    sketch_calls(&sketch, "main", "parse", 10);
    sketch_calls(&sketch, "parse", "quick", 20);
    uncounted_add(sketch.store,
                  &(struct uncounted){.run = 1,
                                      .function = sketch_function(&sketch, "tiny"),
                                      .reason = text_intern(sketch.store, "too short")});
    sketch_run(&sketch);
    sketch_cpu(&sketch, "main;parse", 500);
    VIEW(view, "functions", 0);
    assert_true(cell_of(view, "parse", "self_per_call_us") == 50e3);
    assert_true(cell_of(view, "visit", "cumulative_us") == 1300e3);
    assert_true(cell_of(view, "quick", "calls") == 20);
    assert_true(isnan(cell_of(view, "tiny", "calls")));
}

TEST(intervals_cover_the_truth_95_times_in_100)
{
    struct random random = {1};
    const double truths[] = {0.02, 0.2, 0.6};
    for (size_t i = 0; i < LENGTH(truths); i++) {
        int covered = 0;
        for (int trial = 0; trial < 2000; trial++) {
            struct amount part = {0}, whole = {0};
            for (int sample = 0; sample < 500; sample++) {
                struct amount one = amount_of(0.2 + 2 * random_fraction(&random), 1);
                amount_add(&whole, one);
                if (random_fraction(&random) < truths[i])
                    amount_add(&part, one);
            }
            struct share share = amount_share(part, whole);
            covered += share.low <= 100 * truths[i] && 100 * truths[i] <= share.high;
        }
        assert_in_range(covered, 1860, 1950);
    }
}

enum {
    TURNS = 300000
};

/* Runs for 3 ms and waits for 1 ms, again and again. */
static struct sketch long_run(void)
{
    struct sketch sketch = {0};
    sketch_run(&sketch)->wall_ns = 4 * MILLISECOND * TURNS;
    sketch_cpu(&sketch, "main;busy", 3);
    sketch_wait(&sketch, "main;nap", 1);
    for (uint64_t turn = 0; turn < TURNS; turn++) {
        uint64_t start = 4 * MILLISECOND * turn;
        for (sample_id id = 1; turn && id <= 2; id++)
            sample_edit(sketch.store, sample_add(sketch.store, sample_at(sketch.store, id)))
                ->time_ns += start;
        span_add(sketch.store, &(struct span){start, 3 * MILLISECOND, 3 * MILLISECOND, 0, 1});
        span_add(sketch.store, &(struct span){start + 3 * MILLISECOND, MILLISECOND, 0, 0, 1});
    }
    sketch_calls(&sketch, "main", "busy", TURNS);
    return sketch;
}

TEST(a_long_recording_is_summed_to_the_same_figures)
{
    AUTO(sketch_free) struct sketch sketch = long_run();
    AUTO_FREE char *path = scratch_path("long.dwell");
    assert_success(store_save(sketch.store, path));
    struct profile profile = {0};
    assert_success(profile_load((const char *[]){path, NULL},
                                &(struct import_options){.needs_no_times = true}, &profile));
    strings_free(&profile.paths);
    AUTO(sketch_free) struct sketch summed = {.store = profile.store};
    assert_true(sample_end(summed.store) < TURNS);
    VIEW(whole, "functions", .metric = "wall");
    AUTO(auto_json)
    json_t *view = sketch_view(&summed, "functions", (struct query_options){.metric = "wall"});
    assert_true(json_equal(view, whole));
}

TEST(a_long_timeline_keeps_its_totals)
{
    AUTO(sketch_free) struct sketch sketch = long_run();
    AUTO(timeline_free) struct timeline timeline = {0};
    AUTO(concurrency_free) struct concurrency concurrency = {0};
    timeline_build(&timeline, sketch.store);
    assert_true(timeline.steps.count < TURNS);
    query_concurrency(sketch_query(&sketch, (struct query_options){0}), &timeline, &concurrency);
    assert_near(concurrency.serial_share, 0.75, 0.001);
    double elapsed_ns = 0;
    table_for_each (sample, sample, sketch.store)
        elapsed_ns += timeline_elapsed(&timeline, sample);
    assert_near(elapsed_ns / (double)run_at(sketch.store, 1)->wall_ns, 1, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_is_counted_once),
        cmocka_unit_test(functions_have_cpu_and_wall_time_in_each_thread),
        cmocka_unit_test(every_view_adds_up_to_every_metric),
        cmocka_unit_test(options_select_what_they_say),
        cmocka_unit_test(deep_recursion_folds_to_one_round),
        cmocka_unit_test(a_hidden_row_with_all_the_time_has_no_exponent),
        cmocka_unit_test(the_graph_has_times_and_calls_at_both_ends),
        cmocka_unit_test(the_flat_profile_never_gives_0_for_what_was_not_counted),
        cmocka_unit_test(intervals_cover_the_truth_95_times_in_100),
        cmocka_unit_test(a_long_recording_is_summed_to_the_same_figures),
        cmocka_unit_test(a_long_timeline_keeps_its_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
