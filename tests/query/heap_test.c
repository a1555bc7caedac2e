/* The metrics of --heap, on heaps that are made up. */
#include "support/heap_sketch.h"

#include "query/heap/metrics.h"
#include "query/sums/tree.h"
#include "store/tables/memory/heap_change.h"

#include <string.h>

enum {
    USUAL_INTERVAL = 512 << 10
};

static double total_of(struct heap_sketch *heap, const char *name, struct query_options options)
{
    AUTO(auto_json) json_t *view = sketch_view(&heap->sketch, "functions", options);
    return row_named(json_object_get(view, "rows"), name) ? cell_of(view, name, "total") : 0;
}

#define TOTAL(name, ...) total_of(&heap, name, (struct query_options){.metric = __VA_ARGS__})

static void add_phases(struct heap_sketch *heap)
{
    heap_sketch_run(heap, 1000, 1);
    heap_sketch_blocks(heap, "main;table", 3, 1000, 10, NEVER);
    heap_sketch_blocks(heap, "main;load", 10, 500, 100, 300);
    heap_sketch_blocks(heap, "main;solve", 2, 700, 400, 800);
    heap_sketch_blocks(heap, "main;empty", 4, 0, 500, 600);
}

TEST(every_call_gives_exact_amounts)
{
    AUTO(heap_sketch_free) struct heap_sketch heap = {0};
    add_phases(&heap);
    assert_near(TOTAL("main", "allocated"), 9400, 0);
    assert_near(TOTAL("main", "allocations"), 19, 0);
    assert_near(TOTAL("main", "peak"), 8000, 0);
    assert_near(TOTAL("solve", "peak"), 0, 0);
    assert_near(TOTAL("main", "live"), 3000, 0);
    assert_near(TOTAL("main", "live-blocks"), 3, 0);
    assert_int_equal(heap.sketch.query.metric.quality, QUALITY_EXACT);
}

TEST(time_chooses_the_moment_and_keeps_older_blocks)
{
    AUTO(heap_sketch_free) struct heap_sketch heap = {0};
    add_phases(&heap);
    assert_near(TOTAL("main", "live", .time = "0.15..0.2"), 8000, 0);
    assert_near(TOTAL("main", "live", .time = "..0.5"), 4400, 0);
    assert_near(TOTAL("main", "live", .time = "0.9..7"), 3000, 0);
    assert_near(TOTAL("main", "live", .time = "6..7"), 0, 0);
    assert_near(TOTAL("main", "peak", .time = "0.3.."), 4400, 0);
    assert_near(TOTAL("main", "peak", .time = "0.2..0.25"), 8000, 0);
    assert_near(TOTAL("main", "allocated", .time = "0.05..0.45"), 6400, 0);
}

TEST(a_filter_on_stacks_takes_a_part_of_the_same_peak)
{
    AUTO(heap_sketch_free) struct heap_sketch heap = {0};
    add_phases(&heap);
    assert_near(TOTAL("main", "peak", .ignore = "load"), 3000, 0);
    assert_near(TOTAL("main", "peak", .focus = "load"), 5000, 0);
}

TEST(processes_share_one_peak_and_each_leaves_its_own_blocks)
{
    AUTO(heap_sketch_free) struct heap_sketch heap = {0};
    heap_sketch_run(&heap, 1000, 1);
    heap_sketch_blocks(&heap, "late", 1, 900, 600, NEVER);
    struct store *store = heap.sketch.store;
    process_add(store, &(struct process){1, .pid = 7, .name = text_intern(store, "child")});
    sketch_thread(&heap.sketch, "child");
    heap.length = 500;
    heap_sketch_blocks(&heap, "early", 1, 400, 100, NEVER);
    assert_near(TOTAL("early", "peak"), 0, 0);
    assert_near(TOTAL("early", "peak", .process = "child"), 400, 0);
    assert_near(TOTAL("early", "live"), 400, 0);
    assert_near(TOTAL("early", "live", .time = "..0.8"), 0, 0);
}

TEST(each_run_has_its_own_peak)
{
    AUTO(heap_sketch_free) struct heap_sketch heap = {0};
    add_phases(&heap);
    heap_sketch_run(&heap, 1000, 1);
    heap_sketch_blocks(&heap, "main;solve", 1, 50, 900, 950);
    assert_near(TOTAL("main", "peak"), 8050, 0);
    assert_near(TOTAL("main", "peak", .run = "2"), 50, 0);
}

TEST(a_profile_without_a_heap_says_how_to_get_one)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    sketch_run(&sketch);
    sketch_cpu(&sketch, "main", 5);
    const struct profile *profile = sketch_query(&sketch, (struct query_options){0})->profile;
    AUTO(query_close) struct query query = {0};
    AUTO_ERROR struct error *error =
        query_open(&query, profile, &(struct query_options){.metric = "resident"});
    assert_non_null(strstr(error->message, "dwell record --heap"));
}

struct known_line {
    const char *name;
    uint64_t count, size;
};

/* How often the interval of a line's share holds the truth, and its mean width in points. */
static void measure_intervals(const struct known_line *lines, size_t count, const char *metric,
                              double *coverage, double *width)
{
    enum {
        TRIALS = 400
    };
    bool counts = !strcmp(metric, METRIC_ALLOCATIONS);
    double whole = 0, held = 0, seen = 0;
    for (size_t i = 0; i < count; i++)
        whole += (double)(lines[i].count * (counts ? 1 : lines[i].size));
    struct random random = {1};
    *width = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        AUTO(heap_sketch_free) struct heap_sketch heap = {.random = random};
        heap_sketch_run(&heap, 1000, USUAL_INTERVAL);
        for (size_t i = 0; i < count; i++)
            heap_sketch_blocks(&heap, lines[i].name, lines[i].count, lines[i].size, 1, NEVER);
        random = heap.random;
        const struct query *query =
            sketch_query(&heap.sketch, (struct query_options){.metric = metric});
        AUTO(call_tree_free) struct call_tree tree = {0};
        query_tree(query, &query->metric, frame_key_function, NULL, &tree);
        vector_for_each (group, &tree.groups)
            for (size_t i = 0; i < count; i++) {
                if (strcmp(function_name(query->store, group->frame.function), lines[i].name) != 0)
                    continue;
                struct share share = amount_share(group->self, call_tree_total(&tree));
                double truth =
                    100 * (double)(lines[i].count * (counts ? 1 : lines[i].size)) / whole;
                held += share.low <= truth && truth <= share.high;
                *width += share.high - share.low;
                seen++;
            }
    }
    *coverage = held / seen;
    *width /= seen;
    print_message("%s: %.1f%% held, %.2f points wide\n", metric, 100 * *coverage, *width);
}

TEST(intervals_hold_95_times_in_100)
{
    static const struct known_line mixed[] = {{"tiny", 1500000, 24},
                                              {"small", 60000, 400},
                                              {"medium", 100, 300000},
                                              {"large", 5, 4000000}};
    static const struct known_line sparse[] = {{"tiny", 100000, 32}, {"small", 9000, 1000}};
    static const char *const metrics[] = {METRIC_ALLOCATED, METRIC_PEAK, METRIC_ALLOCATIONS};
    for (size_t i = 0; i < LENGTH(metrics); i++) {
        double coverage, width;
        measure_intervals(mixed, LENGTH(mixed), metrics[i], &coverage, &width);
        assert_true(coverage >= 0.93 && coverage <= 0.98);
        measure_intervals(sparse, LENGTH(sparse), metrics[i], &coverage, &width);
        assert_true(coverage >= 0.92);
    }
}

TEST(large_blocks_are_nearly_certain_but_leave_room_for_unseen_ones)
{
    static const struct known_line lines[] = {
        {"first", 3, 100000000}, {"second", 1, 100000000}, {"unseen", 100, 64}};
    double coverage, width;
    measure_intervals(lines, LENGTH(lines), METRIC_LIVE, &coverage, &width);
    assert_true(coverage >= 0.95 && width < 1);
    measure_intervals(lines, LENGTH(lines), METRIC_ALLOCATIONS, &coverage, &width);
    assert_true(coverage >= 0.95);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_gives_exact_amounts),
        cmocka_unit_test(time_chooses_the_moment_and_keeps_older_blocks),
        cmocka_unit_test(a_filter_on_stacks_takes_a_part_of_the_same_peak),
        cmocka_unit_test(processes_share_one_peak_and_each_leaves_its_own_blocks),
        cmocka_unit_test(each_run_has_its_own_peak),
        cmocka_unit_test(a_profile_without_a_heap_says_how_to_get_one),
        cmocka_unit_test(intervals_hold_95_times_in_100),
        cmocka_unit_test(large_blocks_are_nearly_certain_but_leave_room_for_unseen_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
