/* Verdicts on made-up runs of several threads. Times are in milliseconds. */
#include "support/play.h"

#include "analysis/causes/explain.h"

static double share_blamed_on_the_machine(uint32_t stopped_ppm)
{
    PLAY(2);
    run_edit(play.store, 1)->stopped_ppm = stopped_ppm;
    play_work_among(&play, MAIN, "main;solve", 500, 2);
    measure_id measure = measure_of_wait(play.store, WAIT_RUNNABLE, "", 0);
    sample_add(play.store, &(struct sample){0, 500 * MILLISECOND, MAIN,
                                            play_stack(play.store, "main;solve"), measure, 1});
    AUTO(explanation_free) struct explanation explanation = {0};
    explain_profile(play_query(&play), &explanation);
    vector_for_each (finding, &explanation.findings)
        if (finding->cause == CAUSE_RUNNABLE)
            return finding->share;
    return 0;
}

TEST(the_machine_is_not_blamed_for_dwells_own_stops)
{
    assert_float_equal(share_blamed_on_the_machine(0), 0.5, 0.01);
    assert_float_equal(share_blamed_on_the_machine(400000), 0.3, 0.01);
    assert_float_equal(share_blamed_on_the_machine(1000000), 0, 0.01);
}

TEST(the_verdict_on_a_build_names_the_step)
{
    PLAY(2);
    play_build(&play);
    AUTO(explanation_free) struct explanation explanation = {0};
    explain_profile(play_query(&play), &explanation);
    assert_string_equal(
        explanation.pace,
        "cc1plus sets the pace: the run waits for it for 88% of the time (400 ms).");
}

TEST(a_stage_that_sleeps_comes_before_one_that_has_all_the_cpu_time)
{
    PLAY(2);
    play_pipeline(&play);
    AUTO(explanation_free) struct explanation explanation = {0};
    explain_profile(play_query(&play), &explanation);
    const struct finding *first = explanation.findings.items;
    assert_string_equal(first->name, "store");
    assert_int_equal(first->cure, CURE_OVERLAP_WAIT);
    assert_true(first->share > 0.9 && first->gain > 0.28 && first->gain < 0.4);
}

static const struct finding *first_cure(struct play *play, struct explanation *explanation)
{
    explain_profile(play_query(play), explanation);
    assert_true(explanation->findings.count > 0);
    return explanation->findings.items;
}

TEST(uneven_shares_are_to_be_balanced)
{
    PLAY(2);
    thread_id heavy = play_start(&play, MAIN, NULL), light = play_start(&play, MAIN, NULL);
    play_work(&play, heavy, "worker;rows", 600);
    play_work(&play, light, "worker;rows", 200);
    play_join(&play, heavy);
    AUTO(explanation_free) struct explanation explanation = {0};
    const struct finding *finding = first_cure(&play, &explanation);
    assert_int_equal(finding->cure, CURE_BALANCE);
    assert_true(finding->saves.low < 1.0 / 3 && finding->saves.high > 1.0 / 3);
    assert_float_equal(finding->saves.likely, 1.0 / 3, 0.05);
}

TEST(work_under_a_busy_lock_is_to_be_moved_out)
{
    PLAY(2);
    play_turns_at_lock(&play, 1, 19);
    AUTO(explanation_free) struct explanation explanation = {0};
    const struct finding *finding = first_cure(&play, &explanation);
    assert_string_equal(finding->name, "update");
    assert_int_equal(finding->cure, CURE_SHORTEN_LOCK);
    assert_float_equal(finding->saves.likely, 1 - 400.0 / 760, 0.08);
}

TEST(a_serial_phase_is_to_be_parallelised)
{
    PLAY(4);
    play_work(&play, MAIN, "main;load", 400);
    for (int i = 0; i < 4; i++)
        play_work(&play, play_start(&play, MAIN, NULL), "worker;rows", 100);
    play_join(&play, MAIN + 1);
    AUTO(explanation_free) struct explanation explanation = {0};
    const struct finding *finding = first_cure(&play, &explanation);
    assert_string_equal(finding->name, "load");
    assert_int_equal(finding->cure, CURE_PARALLELISE);
    assert_float_equal(finding->saves.likely, 0.57, 0.06);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_machine_is_not_blamed_for_dwells_own_stops),
        cmocka_unit_test(the_verdict_on_a_build_names_the_step),
        cmocka_unit_test(a_stage_that_sleeps_comes_before_one_that_has_all_the_cpu_time),
        cmocka_unit_test(uneven_shares_are_to_be_balanced),
        cmocka_unit_test(work_under_a_busy_lock_is_to_be_moved_out),
        cmocka_unit_test(a_serial_phase_is_to_be_parallelised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
