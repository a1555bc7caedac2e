#include "replay/scene.h"

static struct scene switching_program(void)
{
    struct scene scene = {.script.traits.sees_switches = true};
    scene_exec(&scene, PARENT, 0, "parent");
    scene_map(&scene, PARENT, 1, false);
    return scene;
}

TEST(running_runnable_and_blocked_add_up_to_the_life)
{
    AUTO(scene_close) struct scene scene = switching_program();
    scene_switch(&scene, PARENT, 1000, 3000, true);
    scene_sample(&scene, PARENT, 3500, alpha);
    scene_switch(&scene, PARENT, 4000, 14000, false);
    scene_glimpse(&scene, PARENT, 5000, beta, WAIT_PIPE);
    /* Preemption explains 2 ms of it, so the thread was woken 0.5 ms before it ran. */
    scene_add(&scene, EVENT_SCHEDULE, PARENT, 14500)->schedule.runnable_ns = 2500000;
    const struct thread *thread = thread_at(scene_play(&scene, 15000), 1);
    assert_int_equal(thread->running_ns, 3000000);
    assert_int_equal(thread->runnable_ns, 2500000);
    assert_int_equal(thread->blocked_ns, 9500000);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_PIPE, ";outer;beta"), 9500);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_RUNNABLE, ";outer;beta"), 500);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_RUNNABLE, ";outer;alpha"), 2000);
}

TEST(a_glimpse_stands_only_for_unseen_waits_of_like_length)
{
    AUTO(scene_close) struct scene scene = switching_program();
    scene_switch(&scene, PARENT, 1000, 1200, false);
    scene_switch(&scene, PARENT, 2000, 12000, false);
    scene_switch(&scene, PARENT, 13000, 13210, false);
    scene_glimpse(&scene, PARENT, 13100, alpha, WAIT_SLEEP);
    scene_play(&scene, 15000);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_SLEEP, ";outer;alpha"), 410);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_UNKNOWN, MARKER_NO_STACK), 10000);
}

TEST(ticks_that_fell_in_the_kernel_keep_only_the_callers_on_both_sides)
{
    AUTO(scene_close) struct scene scene = switching_program();
    scene.script.traits.dropped_tick_ns = 1000000;
    scene_sample(&scene, PARENT, 1000, alpha);
    scene_sample(&scene, PARENT, 5000, beta);
    scene_sample(&scene, PARENT, 7000, beta);
    scene_play(&scene, 7000);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, ";outer;[inferred];[kernel]"), 3000);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, ";beta;[inferred];[kernel]"), 1000);
}

TEST(kernel_time_between_two_places_in_a_function_is_on_no_line)
{
    AUTO(scene_close) struct scene scene = switching_program();
    scene.script.traits.dropped_tick_ns = 1000000;
    scene_sample(&scene, PARENT, 1000, alpha);
    scene_sample(&scene, PARENT, 3000, (void (*)(void))((uintptr_t)alpha + 1));
    const struct store *store = scene_play(&scene, 3000);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, ";alpha;[inferred];[kernel]"), 1000);
    table_for_each (stack, stack, store) {
        if (!function_is_marker(store, location_outer_function(store, stack->location),
                                MARKER_INFERRED))
            continue;
        const struct location *place = location_at(store, stack_at(store, stack->caller)->location);
        assert_int_equal(place->address, 0);
        assert_int_equal(site_at(store, place->site)->line, 0);
    }
}

TEST(a_late_tick_is_not_taken_for_kernel_time)
{
    AUTO(scene_close) struct scene scene = switching_program();
    scene.script.traits.dropped_tick_ns = 1000000;
    scene_sample(&scene, PARENT, 1000, alpha);
    scene_sample(&scene, PARENT, 4500, alpha);
    scene_play(&scene, 4500);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, MARKER_KERNEL), 0);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, MARKER_UNSAMPLED), 2500);
}

TEST(lost_samples_are_not_taken_for_kernel_time)
{
    AUTO(scene_close) struct scene scene = switching_program();
    scene.script.traits.dropped_tick_ns = 1000000;
    scene_sample(&scene, PARENT, 1000, alpha);
    struct event *gap = scene_add(&scene, EVENT_LOST, PARENT, 1001);
    gap->lost.until = gap->time + 8000000;
    scene_switch(&scene, PARENT, 3000, 4000, true);
    scene_switch(&scene, PARENT, 8000, 9000, true);
    scene_sample(&scene, PARENT, 10000, alpha);
    scene_play(&scene, 10000);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, MARKER_KERNEL), 0);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, MARKER_UNSAMPLED), 6000);
}

TEST(without_switches_unsampled_time_follows_the_samples)
{
    AUTO(scene_close) struct scene scene = {.script.running_times = {8000000}};
    scene_exec(&scene, PARENT, 0, "program");
    scene_map(&scene, PARENT, 1, false);
    scene_fork(&scene, WORKER, 2);
    scene_sample(&scene, WORKER, 1000, beta);
    scene_add(&scene, EVENT_EXIT, WORKER, 1500);
    for (uint64_t time = 2000; time <= 4000; time += 1000)
        scene_sample(&scene, PARENT, time, alpha);
    const struct store *store = scene_play(&scene, 8000);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, MARKER_UNSAMPLED), 3000);
    assert_int_equal(scene_time(&scene, WORKER, WAIT_NONE, MARKER_UNSAMPLED), 1000);
    assert_non_null(strstr(text_at(store, warning_at(store, 1)->text), "not known"));
}

TEST(a_paused_recording_charges_nothing)
{
    AUTO(scene_close) struct scene scene = switching_program();
    scene.options.paused = true;
    scene_sample(&scene, PARENT, 1000, alpha);
    scene_switch(&scene, PARENT, 2000, 4000, false);
    const struct store *store = scene_play(&scene, 5000);
    assert_int_equal(sample_end(store), 1);
    assert_int_equal(run_at(store, 1)->paused_ns, 5000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(running_runnable_and_blocked_add_up_to_the_life),
        cmocka_unit_test(a_glimpse_stands_only_for_unseen_waits_of_like_length),
        cmocka_unit_test(ticks_that_fell_in_the_kernel_keep_only_the_callers_on_both_sides),
        cmocka_unit_test(kernel_time_between_two_places_in_a_function_is_on_no_line),
        cmocka_unit_test(a_late_tick_is_not_taken_for_kernel_time),
        cmocka_unit_test(lost_samples_are_not_taken_for_kernel_time),
        cmocka_unit_test(without_switches_unsampled_time_follows_the_samples),
        cmocka_unit_test(a_paused_recording_charges_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
