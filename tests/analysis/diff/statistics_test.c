#include "support/sketch.h"

#include "analysis/diff/gate.h"
#include "base/clock.h"
#include "base/random.h"
#include "store/tables/code/source_text.h"
#include "store/tables/marks/marked_frame.h"

#include <math.h>

struct sides {
    struct sketch base, new;
    struct diff diff;
};

static void sides_free(struct sides *sides)
{
    diff_free(&sides->diff);
    sketch_free(&sides->base);
    sketch_free(&sides->new);
}

static struct sides one_run_each(void)
{
    struct sides sides = {0};
    sketch_run(&sides.base);
    sketch_run(&sides.new);
    return sides;
}

static const struct diff *compare(struct sides *sides, const char *granularity, const char *metric)
{
    struct query_options options = {.metric = metric};
    diff_free(&sides->diff);
    assert_success(diff_build(&sides->diff, sketch_query(&sides->base, options),
                              sketch_query(&sides->new, options), granularity));
    return &sides->diff;
}

static const struct diff_row *row_of(const struct diff *diff, const char *name)
{
    vector_for_each (row, &diff->rows)
        if (!strcmp(row->place ? row->place : row->name, name))
            return row;
    fail_msg("there is no row %s", name);
    abort();
}

static size_t changes(const struct diff *diff)
{
    size_t count = 0;
    vector_for_each (row, &diff->rows)
        count += verdict_is_change(row->own.verdict);
    return count;
}

static double normal(struct random *random)
{
    double radius = sqrt(-2 * log(1 - random_fraction(random)));
    return radius * cos(2 * M_PI * random_fraction(random));
}

/* Three large functions and forty small ones, on a machine whose speed varies by `noise`. */
static void add_noisy_run(struct sketch *sketch, struct random *random, double noise,
                          const double times[3])
{
    double speed = exp(noise * normal(random));
    sketch_run(sketch);
    for (int i = 0; i < 43; i++) {
        AUTO_FREE char *stack = xformat("main;f%d", i);
        double time = speed * (i < 3 ? times[i] : 4);
        sketch_cpu(sketch, stack, fmax(round(time + sqrt(time) * normal(random)), 0));
    }
}

static const double thirds[] = {2000, 2000, 2000};

static struct sides in_turn(struct random *random, int runs, double noise, const double base[3],
                            const double new[3])
{
    struct sides sides = {0};
    for (int run = 0; run < runs; run++) {
        add_noisy_run(&sides.base, random, noise, base);
        add_noisy_run(&sides.new, random, noise, new);
    }
    return sides;
}

TEST(students_distribution_has_its_tabled_values)
{
    assert_near(student_bound(0.05, 1), 12.706, 0.002);
    assert_near(student_bound(0.01, 9), 3.250, 0.001);
    assert_near(student_bound(0.001, 30), 3.646, 0.001);
    assert_near(student_bound(0.05, 1000), 1.962, 0.001);
    assert_near(student_bound(0.05, INFINITY), 1.960, 0.001);
}

TEST(the_interval_of_a_change_covers_it_as_often_as_it_claims)
{
    struct random random = {2};
    int missed = 0;
    for (int trial = 0; trial < 4000; trial++) {
        struct amount base[6], new[8];
        for (size_t i = 0; i < LENGTH(base); i++)
            base[i] = amount_of(100 + 8 * normal(&random), 0);
        for (size_t i = 0; i < LENGTH(new); i++)
            new[i] = amount_of(120 + 12 * normal(&random), 0);
        struct contrast contrast =
            contrast_of(estimate_of(base, LENGTH(base)), estimate_of(new, LENGTH(new)), 0.05);
        missed += contrast.change.low > 20 || contrast.change.high < 20;
        assert_true(fabs(contrast.change.low) < 0.01 ||
                    (contrast.change.low > 0) == (contrast.chance < 0.05));
    }
    assert_in_range(missed, 140, 260);
}

TEST(a_program_against_itself_rarely_raises_an_alarm)
{
    struct random random = {3};
    int alarms = 0;
    for (int trial = 0; trial < 200; trial++) {
        AUTO(sides_free) struct sides sides = in_turn(&random, 10, 0.15, thirds, thirds);
        const struct diff *diff = compare(&sides, NULL, NULL);
        alarms += changes(diff) || gate_decide(diff, 0, false).outcome == GATE_FAILED;
    }
    assert_in_range(alarms, 0, 6);
}

TEST(a_function_that_vanishes_is_no_noise_however_much_it_varied)
{
    struct random random = {4};
    AUTO(sides_free)
    struct sides sides = in_turn(&random, 5, 0.5, (double[]){6000, 0, 0}, (double[]){0, 0, 0});
    const struct difference *own = &row_of(compare(&sides, NULL, NULL), "f0")->own;
    assert_int_equal(own->verdict, VERDICT_LESS);
    assert_near(own->change.low, -100, 1e-9);
    assert_true(own->change.high < -99);
}

TEST(a_small_slowdown_is_found_under_a_larger_drift)
{
    static const double shapes[][2][3] = {{{2000, 2000, 2000}, {2200, 2000, 2000}},
                                          {{6000, 3000, 1000}, {6600, 3000, 1000}}};
    struct random random = {4};
    for (size_t shape = 0; shape < LENGTH(shapes); shape++) {
        int found = 0, blamed_others = 0;
        for (int trial = 0; trial < 50; trial++) {
            AUTO(sides_free)
            struct sides sides = in_turn(&random, 10, 0.1, shapes[shape][0], shapes[shape][1]);
            const struct diff *diff = compare(&sides, NULL, NULL);
            bool is_first = !strcmp(diff->rows.items->name, "f0") &&
                            diff->rows.items->own.verdict == VERDICT_MORE;
            found += is_first;
            blamed_others += changes(diff) > is_first;
        }
        assert_in_range(found, 46, 50);
        assert_in_range(blamed_others, 0, 3);
    }
}

TEST(the_gate_fails_only_with_confidence_and_says_what_would_decide)
{
    struct random random = {5};
    AUTO(sides_free)
    struct sides sides = in_turn(&random, 10, 0.03, thirds, (double[]){2400, 2400, 2400});
    const struct diff *diff = compare(&sides, NULL, NULL);
    double seen = diff->elapsed.change.percent;
    assert_int_equal(gate_decide(diff, 10, false).outcome, GATE_FAILED);
    assert_int_equal(gate_decide(diff, 30, false).outcome, GATE_PASSED);
    struct gate near = gate_decide(diff, seen - 2, false),
                nearer = gate_decide(diff, seen - 1, false);
    assert_int_equal(near.outcome, GATE_UNDECIDED);
    assert_true(near.runs_needed > 10);
    assert_near((double)nearer.runs_needed / (double)near.runs_needed, 4, 0.6);
    assert_int_equal(gate_decide(diff, seen, false).runs_needed, 0);
}

TEST(a_longer_sleep_fails_the_gate_and_more_threads_do_not)
{
    AUTO(sides_free) struct sides sleepy = {0}, parallel = {0};
    for (int run = 0; run < 5; run++) {
        struct sketch *all[] = {&sleepy.base, &sleepy.new, &parallel.base, &parallel.new};
        for (size_t i = 0; i < LENGTH(all); i++) {
            sketch_run(all[i]);
            sketch_cpu(all[i], "main", (i == 3 ? 700 : 1000) + run);
        }
        sketch_wait(&sleepy.new, "main;nap", 500);
        sketch_thread(&parallel.new, "helper");
        sketch_cpu(&parallel.new, "help", 700);
    }
    assert_int_equal(gate_decide(compare(&sleepy, NULL, NULL), 10, false).outcome, GATE_FAILED);
    assert_int_equal(row_of(compare(&sleepy, NULL, "wall"), "nap")->own.verdict, VERDICT_MORE);
    assert_int_equal(gate_decide(compare(&parallel, NULL, NULL), 10, false).outcome, GATE_PASSED);
    assert_int_equal(gate_decide(compare(&parallel, NULL, "cpu"), 10, true).outcome, GATE_FAILED);
}

TEST(runs_recorded_apart_allow_for_drift)
{
    struct random random = {6};
    AUTO(sides_free) struct sides sides = {0};
    for (int run = 0; run < 40; run++)
        add_noisy_run(run < 20 ? &sides.base : &sides.new, &random, 0.05,
                      run < 20 ? thirds : (double[]){2140, 2140, 2140});
    const struct diff *diff = compare(&sides, NULL, NULL);
    assert_int_equal(diff->basis, BASIS_RUNS_APART);
    assert_int_equal(changes(diff), 0);
    assert_int_equal(gate_decide(diff, 0, false).outcome, GATE_UNDECIDED);
}

TEST(one_slow_run_of_a_machine_is_no_change)
{
    AUTO(sides_free) struct sides sides = one_run_each();
    sketch_cpu(&sides.base, "main;a", 5000);
    sketch_cpu(&sides.base, "main;b", 5000);
    sketch_cpu(&sides.new, "main;a", 6000);
    sketch_cpu(&sides.new, "main;b", 6000);
    const struct diff *diff = compare(&sides, NULL, NULL);
    assert_int_equal(diff->basis, BASIS_SAMPLING);
    assert_int_equal(changes(diff), 0);
    assert_int_equal(gate_decide(diff, 5, false).outcome, GATE_UNDECIDED);
    sketch_cpu(&sides.new, "main;c", 9000);
    assert_int_equal(changes(compare(&sides, NULL, NULL)), 1);
    assert_int_equal(gate_decide(diff, 5, false).outcome, GATE_FAILED);
}

TEST(exact_counts_compare_exactly)
{
    AUTO(sides_free) struct sides sides = one_run_each();
    for (int new = 0; new <= 1; new ++) {
        sketch_calls(new ? &sides.new : &sides.base, "main", "same", 5000000);
        sketch_calls(new ? &sides.new : &sides.base, "main", "grown", 5000000 + new);
    }
    const struct diff *diff = compare(&sides, NULL, "calls");
    assert_int_equal(row_of(diff, "same")->own.verdict, VERDICT_EQUAL);
    assert_int_equal(row_of(diff, "grown")->own.verdict, VERDICT_MORE);
    assert_int_equal(gate_decide(diff, 0, true).outcome, GATE_FAILED);
    assert_int_equal(gate_decide(diff, 0.001, true).outcome, GATE_PASSED);
}

TEST(clones_and_renamed_binaries_match)
{
    AUTO(sides_free) struct sides sides = one_run_each();
    sides.base.build_id = sides.new.build_id = "abcd";
    sides.new.module = "/opt/renamed";
    sketch_cpu(&sides.base, "main;sort", 900);
    sketch_cpu(&sides.base, "main;app+0x10", 800);
    sketch_cpu(&sides.new, "main;sort.isra.0", 300);
    sketch_cpu(&sides.new, "main;sort.constprop.1.part.0", 300);
    sketch_cpu(&sides.new, "main;sort [clone .cold]", 300);
    sketch_cpu(&sides.new, "main;renamed+0x10", 800);
    const struct diff *diff = compare(&sides, NULL, NULL);
    assert_int_equal(diff->rows.count, 3);
    assert_true(row_of(diff, "sort")->own.change.percent == 0);
    assert_true(row_of(diff, "app+0x10")->own.change.percent == 0);
}

TEST(offsets_in_different_builds_are_not_matched)
{
    AUTO(sides_free) struct sides sides = one_run_each();
    sides.base.build_id = "01";
    sides.new.build_id = "02";
    sketch_cpu(&sides.base, "main;app+0x10", 800);
    sketch_cpu(&sides.new, "main;app+0x40", 800);
    assert_true(row_of(compare(&sides, NULL, NULL), "[unnamed code in app]")->own.change.percent ==
                0);
}

TEST(inlining_is_pointed_out_and_is_no_change)
{
    AUTO(sides_free) struct sides named = one_run_each(), vanished = one_run_each();
    sketch_cpu(&named.base, "main;step", 900);
    sketch_cpu(&named.new, "main;+step", 900);
    assert_string_equal(row_of(compare(&named, NULL, NULL), "step")->remark, "now inlined");

    sketch_cpu(&vanished.base, "main;loop;step", 900);
    sketch_cpu(&vanished.base, "main;loop", 100);
    sketch_cpu(&vanished.base, "main;removed", 500);
    sketch_cpu(&vanished.new, "main;loop", 980);
    const struct diff *diff = compare(&vanished, NULL, NULL);
    assert_string_equal(row_of(diff, "step")->remark, "probably now inlined into loop");
    assert_int_equal(row_of(diff, "loop")->own.verdict, VERDICT_MOVED);
    assert_int_equal(row_of(diff, "removed")->own.verdict, VERDICT_LESS);
    assert_int_equal(changes(diff), 1);
}

static void add_source(struct sketch *sketch, const char *lines)
{
    struct store *store = sketch->store;
    source_file_id file =
        source_file_add(store, &(struct source_file){.path = text_intern(store, "app.c")});
    source_text_add(store,
                    &(struct source_text){file, sketch->first_line, text_intern(store, lines)});
}

TEST(moved_lines_match)
{
    AUTO(sides_free) struct sides sides = one_run_each();
    sides.base.first_line = 10;
    sides.new.first_line = 50;
    sketch_cpu(&sides.base, "main:11", 900);
    sketch_cpu(&sides.base, "main:12", 300);
    sketch_cpu(&sides.new, "main:52", 900);
    sketch_cpu(&sides.new, "main:53", 300);
    assert_true(row_of(compare(&sides, "line", NULL), "app.c:52")->own.change.percent == 200);
    add_source(&sides.base, "int main()\n  hot();\n  warm();\n");
    add_source(&sides.new, "int main()\n  added();\n\thot( );\n  warm();\n");
    assert_int_equal(compare(&sides, "line", NULL)->rows.count, 2);
    assert_int_equal(changes(&sides.diff), 0);
}

TEST(frames_compare_by_their_mean_length)
{
    AUTO(sides_free) struct sides sides = one_run_each();
    for (int new = 0; new <= 1; new ++) {
        struct sketch *sketch = new ? &sides.new : &sides.base;
        sketch_cpu(sketch, "main", 1000);
        for (uint64_t i = 0, length = (new ? 20 : 10) * MILLISECOND; i < SECOND / length; i++)
            marked_frame_add(sketch->store,
                             &(struct marked_frame){i * length, length - i % 2 * 1000, 1,
                                                    .name = text_intern(sketch->store, "tick")});
    }
    const struct diff_row *row = row_of(compare(&sides, "frame", NULL), "tick");
    assert_near(row->own.change.percent, 100, 0.1);
    assert_int_equal(row->own.verdict, VERDICT_MORE);
}

TEST(locks_compare_by_the_time_waited)
{
    AUTO(sides_free) struct sides sides = {0};
    for (int run = 0; run < 10; run++) {
        struct sketch *sketch = run % 2 ? &sides.new : &sides.base;
        sketch_run(sketch);
        sketch_cpu(sketch, "main", 1000);
        sketch_wait(sketch, "main;want", (run % 2 ? 300 : 100) + run);
        measure_id lock =
            measure_of_wait(sketch->store, WAIT_LOCK, "table_lock", 64 + 8 * (uint64_t)run);
        sample_edit(sketch->store, sample_end(sketch->store) - 1)->measure = lock;
    }
    const struct diff_row *row = row_of(compare(&sides, "lock", NULL), "table_lock");
    assert_true(row->own.of[SIDE_NEW].mean == 305 * MILLISECOND);
    assert_int_equal(row->own.verdict, VERDICT_MORE);
}

TEST(the_ranks_of_a_job_are_one_run)
{
    AUTO(sides_free) struct sides sides = {0};
    for (uint32_t i = 0; i < 12; i++) {
        struct sketch *sketch = i % 2 ? &sides.new : &sides.base;
        struct run *run = sketch_run(sketch);
        run->has_rank = true;
        run->rank = i / 2 % 3;
        sketch_cpu(sketch, "main", 100);
    }
    const struct diff *diff = compare(&sides, NULL, NULL);
    assert_int_equal(diff->runs[SIDE_BASE], 2);
    assert_true(diff->whole.of[SIDE_BASE].mean == 300 * MILLISECOND);
    assert_true(diff->elapsed.of[SIDE_BASE].mean == 100 * MILLISECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(students_distribution_has_its_tabled_values),
        cmocka_unit_test(the_interval_of_a_change_covers_it_as_often_as_it_claims),
        cmocka_unit_test(a_program_against_itself_rarely_raises_an_alarm),
        cmocka_unit_test(a_function_that_vanishes_is_no_noise_however_much_it_varied),
        cmocka_unit_test(a_small_slowdown_is_found_under_a_larger_drift),
        cmocka_unit_test(the_gate_fails_only_with_confidence_and_says_what_would_decide),
        cmocka_unit_test(a_longer_sleep_fails_the_gate_and_more_threads_do_not),
        cmocka_unit_test(runs_recorded_apart_allow_for_drift),
        cmocka_unit_test(one_slow_run_of_a_machine_is_no_change),
        cmocka_unit_test(exact_counts_compare_exactly),
        cmocka_unit_test(clones_and_renamed_binaries_match),
        cmocka_unit_test(offsets_in_different_builds_are_not_matched),
        cmocka_unit_test(inlining_is_pointed_out_and_is_no_change),
        cmocka_unit_test(moved_lines_match),
        cmocka_unit_test(frames_compare_by_their_mean_length),
        cmocka_unit_test(locks_compare_by_the_time_waited),
        cmocka_unit_test(the_ranks_of_a_job_are_one_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
