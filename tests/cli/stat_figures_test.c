/* What `dwell stat` makes of scripted readings, on processors that sysfs fixtures describe. */
#include "support/sysfs.h"
#include "support/unit.h"

#include "cli/stat/verdict.h"
#include "source/counters/events/names.h"
#include "source/counters/events/standard.h"

#include <math.h>
#include <string.h>

struct scripted {
    const char *event;
    double count, counted; /* the share of the one second for which it had a counter */
};

struct run_of_stat {
    struct pmus pmus;
    struct counters counters;
    struct figures figures;
    char *verdict;
};

static void run_free(struct run_of_stat *run)
{
    free(run->verdict);
    vector_free(&run->figures);
    counters_free(&run->counters);
    pmus_free(&run->pmus);
}

/* The events that the script leaves out never get a counter. */
static struct run_of_stat play(enum processor processor, const struct scripted *script)
{
    struct run_of_stat run = {.pmus = sysfs_fixture(processor)};
    assert_success(counters_add_standard(&run.pmus, &run.counters));
    AUTO_FREE struct meter_reading *readings = xcalloc(run.counters.count, sizeof *readings);
    for (size_t i = 0; i < run.counters.count; i++)
        readings[i].enabled_ns = 1e9;
    readings[0] = (struct meter_reading){1e9, 1e9, 1e9};
    for (; script->event; script++) {
        const struct counter *counter = counters_find(&run.counters, script->event);
        assert_non_null(counter);
        readings[counter - run.counters.items] =
            (struct meter_reading){script->count, 1e9, script->counted * 1e9};
    }
    figures_build(&run.figures, &run.counters,
                  &(struct stat_counts){1e9, 1e9, usage_unknown(), readings});
    run.verdict = stat_verdict(&run.figures, "-- ./app");
    return run;
}

#define PLAY(processor, ...) play(processor, (const struct scripted[]){__VA_ARGS__, {0}})

static void assert_figure(const struct run_of_stat *run, const char *name, double expected)
{
    double value = figures_value(&run->figures, name);
    if (!(fabs(value - expected) <= 1e-9 * expected))
        fail_msg("%s is %g, not %g", name, value, expected);
}

TEST(counts_are_scaled_by_the_time_counted)
{
    AUTO(run_free)
    struct run_of_stat run =
        PLAY(PROCESSOR_SKYLAKE, {"cycles", 1.5e9, 0.5}, {"instructions", 3e9, 0.5},
             {"cache-references", 1000, 0.25}, {"cache-misses", 100, 0.25}, {"node-loads", 90, 1},
             {"node-load-misses", 10, 1});
    assert_figure(&run, "cycles", 3e9);
    assert_true(figures_find(&run.figures, "cycles")->counted == 0.5);
    assert_figure(&run, "ipc", 2);
    assert_figure(&run, "cpi", 0.5);
    assert_figure(&run, "mips", 6000);
    assert_figure(&run, "cache-misses", 400);
    assert_figure(&run, "cache-hit-rate", 90);
    assert_figure(&run, "remote-load-rate", 10);
}

TEST(an_event_that_never_ran_is_not_zero)
{
    AUTO(run_free) struct run_of_stat run = PLAY(PROCESSOR_SKYLAKE, {"cycles", 3e9, 1});
    assert_true(isnan(figures_value(&run.figures, "instructions")));
    assert_true(isnan(figures_value(&run.figures, "ipc")));
    assert_non_null(strstr(figures_find(&run.figures, "ipc")->unavailable, "before its turn"));
}

static void assert_split(const struct run_of_stat *run)
{
    assert_figure(run, "retiring", 40);
    assert_figure(run, "front-end-bound", 20);
    assert_figure(run, "bad-speculation", 10);
    assert_figure(run, "back-end-bound", 30);
}

TEST(both_generations_of_top_down_events_give_the_split)
{
    AUTO(run_free)
    struct run_of_stat older =
        PLAY(PROCESSOR_SKYLAKE, {"topdown-total-slots", 250, 1}, {"topdown-slots-retired", 400, 1},
             {"topdown-slots-issued", 460, 1}, {"topdown-recovery-bubbles", 10, 1},
             {"topdown-fetch-bubbles", 200, 1});
    assert_split(&older);
    AUTO(run_free)
    struct run_of_stat newer = PLAY(PROCESSOR_ALDER_LAKE, {"slots", 1000, 0.5},
                                    {"topdown-retiring", 400, 0.5}, {"topdown-bad-spec", 100, 0.5},
                                    {"topdown-fe-bound", 200, 0.5}, {"topdown-be-bound", 300, 0.5});
    assert_split(&newer);
    /* The other half of the time was spent on cores that have no such event. */
    assert_figure(&newer, "slots", 1000);
}

TEST(low_ipc_blames_memory_only_with_misses)
{
    AUTO(run_free)
    struct run_of_stat divides = PLAY(PROCESSOR_SKYLAKE, {"cycles", 3e9, 1},
                                      {"instructions", 6e8, 1}, {"LLC-load-misses", 1000, 1});
    assert_non_null(strstr(divides.verdict, "does not prove a memory problem"));
    AUTO(run_free)
    struct run_of_stat walks = PLAY(PROCESSOR_SKYLAKE, {"cycles", 3e9, 1}, {"instructions", 6e8, 1},
                                    {"LLC-load-misses", 2e7, 1});
    assert_non_null(strstr(walks.verdict, "probably waits for memory"));
    assert_non_null(strstr(walks.verdict, "`dwell record -- ./app`"));
}

TEST(runs_give_the_mean_and_the_sample_deviation)
{
    struct figure values[] = {{.value = 2}, {.value = 4}, {.value = NAN}, {.value = 9}};
    struct figures runs[LENGTH(values)];
    for (size_t i = 0; i < LENGTH(values); i++)
        runs[i] = (struct figures){&values[i], 1, 1};
    AUTO(vector_free) struct figures means = {0};
    AUTO_FREE struct figure_spread *spread = figures_average(runs, LENGTH(runs), &means);
    assert_int_equal(spread->runs, 3);
    assert_true(fabs(spread->mean - 5) < 1e-12 && fabs(spread->deviation - sqrt(13)) < 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_scaled_by_the_time_counted),
        cmocka_unit_test(an_event_that_never_ran_is_not_zero),
        cmocka_unit_test(both_generations_of_top_down_events_give_the_split),
        cmocka_unit_test(low_ipc_blames_memory_only_with_misses),
        cmocka_unit_test(runs_give_the_mean_and_the_sample_deviation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
