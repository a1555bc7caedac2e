#include "support/scene.h"

#include "base/clock.h"
#include "store/tables/waits/span.h"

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
    scene_off_cpu_sample(&scene, PARENT, 5000, beta, WAIT_PIPE);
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

TEST(the_cost_of_a_switch_is_running_time_and_no_part_of_the_wait)
{
    AUTO(scene_close) struct scene scene = switching_program();
    scene_switch(&scene, PARENT, 100, 200, false);
    scene_off_cpu_sample(&scene, PARENT, 150, beta, WAIT_PIPE);
    scene_add(&scene, EVENT_SCHEDULE, PARENT, 300)->schedule.running_ns = 205000;
    assert_int_equal(thread_at(scene_play(&scene, 300), 1)->running_ns, 205000);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_PIPE, ";outer;beta"), 95);
}

TEST(rounded_waits_and_spans_still_add_up)
{
    AUTO(scene_close) struct scene scene = switching_program();
    /* Each of these lasts 600.7 us. Rounding each length down, or up, would miss their sum. */
    for (uint64_t i = 0; i < 10; i++) {
        scene_switch(&scene, PARENT, 2000 * i + 1000, 2000 * i + 1600, true);
        struct event **in = vector_last(&scene.script.events);
        in[-1]->time += 100 * i;
        in[0]->time += 100 * i + 700;
        scene_sample(&scene, PARENT, 2000 * i + 1900, alpha);
    }
    const struct store *store = scene_play(&scene, 21000);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_RUNNABLE, ";outer;alpha"), 6007);
    uint64_t reached = span_at(store, 1)->start_ns, runnable = 0;
    table_for_each (span, span, store) {
        assert_int_equal(span->start_ns, reached);
        assert_int_equal(span->length_ns % MICROSECOND, 0);
        assert_int_equal(span->running_ns + span->runnable_ns, span->length_ns);
        reached += span->length_ns;
        runnable += span->runnable_ns;
    }
    assert_int_equal(runnable, 6007 * MICROSECOND);
}

TEST(an_off_cpu_sample_stands_only_for_unseen_waits_of_like_length)
{
    AUTO(scene_close) struct scene scene = switching_program();
    scene_switch(&scene, PARENT, 1000, 1200, false);
    scene_switch(&scene, PARENT, 2000, 12000, false);
    scene_switch(&scene, PARENT, 13000, 13210, false);
    scene_off_cpu_sample(&scene, PARENT, 13100, alpha, WAIT_SLEEP);
    scene_play(&scene, 15000);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_SLEEP, ";outer;alpha"), 410);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_UNKNOWN, MARKER_NO_STACK), 10000);
}

static void read_cpu_time(struct scene *scene, uint64_t time, uint64_t total, uint64_t system,
                          uint64_t faults)
{
    scene_add(scene, EVENT_CPU_TIME, PARENT, time)->cpu_time =
        (struct cpu_time){total * MICROSECOND, system * MICROSECOND, faults, 0};
}

/* It weighs 2 ms. */
static void stop_in_kernel(struct scene *scene, uint64_t time, void (*leaf)(void), bool in_call)
{
    scene_sample(scene, PARENT, time, leaf);
    struct event *event = *vector_last(&scene->script.events);
    event->type = EVENT_KERNEL_SAMPLE;
    event->sample.weight = 2 * MILLISECOND;
    event->sample.in_call = in_call;
    event->sample.mode = in_call ? CPU_MODE_KERNEL : CPU_MODE_EITHER;
}

static struct scene timed_program(void)
{
    struct scene scene = switching_program();
    read_cpu_time(&scene, 2, 0, 0, 0);
    scene_sample(&scene, PARENT, 1000, alpha);
    return scene;
}

static uint64_t cpu_time(const struct scene *scene, const char *frames)
{
    return scene_time(scene, PARENT, WAIT_NONE, frames);
}

TEST(time_without_ticks_goes_to_the_calls_that_stops_found)
{
    AUTO(scene_close) struct scene scene = timed_program();
    stop_in_kernel(&scene, 2000, alpha, true);
    stop_in_kernel(&scene, 4000, beta, true);
    stop_in_kernel(&scene, 6000, beta, true);
    read_cpu_time(&scene, 10000, 10000, 10000, 0);
    assert_int_equal(run_at(scene_play(&scene, 10000), 1)->unsampled_ns, 0);
    assert_int_equal(cpu_time(&scene, ";outer;alpha"), 1000);
    assert_int_equal(cpu_time(&scene, ";outer;alpha;[kernel]"), 3000);
    assert_int_equal(cpu_time(&scene, ";outer;beta;[kernel]"), 6000);
}

TEST(kernel_time_that_no_stop_accounts_for_has_no_caller)
{
    AUTO(scene_close) struct scene scene = timed_program();
    stop_in_kernel(&scene, 2000, beta, true);
    scene_sample(&scene, PARENT, 99000, alpha);
    read_cpu_time(&scene, 100000, 100000, 100000, 0);
    scene_play(&scene, 100000);
    assert_int_equal(cpu_time(&scene, "[kernel]"), 98000);
    assert_int_equal(cpu_time(&scene, ";beta;[kernel]"), 2000);
    assert_int_equal(cpu_time(&scene, ";alpha;[kernel]") + cpu_time(&scene, "[inferred];[kernel]"),
                     0);
}

TEST(a_sign_of_a_fault_counts_for_what_calls_leave_if_there_were_faults)
{
    for (uint64_t faults = 0; faults < 2; faults++) {
        AUTO(scene_close) struct scene scene = timed_program();
        stop_in_kernel(&scene, 2000, alpha, false);
        stop_in_kernel(&scene, 3000, beta, true);
        read_cpu_time(&scene, 4000, 4000, 0, faults);
        scene_play(&scene, 4000);
        assert_int_equal(cpu_time(&scene, ";alpha;[inferred];[kernel]"), faults ? 1000 : 0);
        assert_int_equal(cpu_time(&scene, ";beta;[kernel]"), faults ? 2000 : 3000);
    }
}

TEST(a_stop_that_waited_for_a_thread_to_wake_counts_for_what_others_leave)
{
    AUTO(scene_close) struct scene scene = timed_program();
    stop_in_kernel(&scene, 2000, alpha, true);
    scene_switch(&scene, PARENT, 2500, 2990, false);
    (*vector_last(&scene.script.events))->switched.in_stop = true;
    stop_in_kernel(&scene, 3000, beta, true);
    for (uint64_t time = 4000; time < 8000; time += 1000)
        scene_sample(&scene, PARENT, time, alpha);
    read_cpu_time(&scene, 9000, 8000, 3000, 0);
    scene_play(&scene, 9000);
    assert_int_equal(cpu_time(&scene, ";alpha;[kernel]"), 2000 * 8 / 6);
    assert_int_equal(cpu_time(&scene, ";beta;[kernel]"), 333);
}

TEST(time_without_ticks_is_the_kernels_only_as_far_as_the_system_time_goes)
{
    AUTO(scene_close) struct scene scene = timed_program();
    read_cpu_time(&scene, 50000, 50000, 10000, 0);
    scene_play(&scene, 50000);
    assert_int_equal(cpu_time(&scene, MARKER_KERNEL), 10000);
    assert_int_equal(cpu_time(&scene, MARKER_UNSAMPLED), 39000);
}

TEST(ticks_keep_to_the_kernels_split_only_in_a_thread_that_switches_often)
{
    for (uint64_t switches = 0; switches <= 2000; switches += 2000) {
        AUTO(scene_close) struct scene scene = switching_program();
        read_cpu_time(&scene, 2, 0, 0, 0);
        for (uint64_t reading = 1; reading <= 30; reading++) {
            for (uint64_t tick = 1; tick <= 35; tick++)
                scene_sample(&scene, PARENT, reading * 100000 - tick * 1000, alpha);
            read_cpu_time(&scene, reading * 100000, reading * 100000, reading * 70000, 0);
            (*vector_last(&scene.script.events))->cpu_time.switches = reading * switches;
        }
        scene_play(&scene, 3000000);
        uint64_t expected = switches ? 900000 : 1050000;
        assert_in_range(cpu_time(&scene, "alpha"), expected, expected + 15000);
    }
}

TEST(time_from_before_the_recording_is_left_out)
{
    AUTO(scene_close) struct scene scene = switching_program();
    read_cpu_time(&scene, 2, 900000, 800000, 0);
    read_cpu_time(&scene, 20000, 920000, 820000, 0);
    assert_int_equal(run_at(scene_play(&scene, 20000), 1)->cpu_ns, 20 * MILLISECOND);
    assert_int_equal(cpu_time(&scene, MARKER_KERNEL), 20000);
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
        cmocka_unit_test(the_cost_of_a_switch_is_running_time_and_no_part_of_the_wait),
        cmocka_unit_test(rounded_waits_and_spans_still_add_up),
        cmocka_unit_test(an_off_cpu_sample_stands_only_for_unseen_waits_of_like_length),
        cmocka_unit_test(time_without_ticks_goes_to_the_calls_that_stops_found),
        cmocka_unit_test(kernel_time_that_no_stop_accounts_for_has_no_caller),
        cmocka_unit_test(a_sign_of_a_fault_counts_for_what_calls_leave_if_there_were_faults),
        cmocka_unit_test(time_without_ticks_is_the_kernels_only_as_far_as_the_system_time_goes),
        cmocka_unit_test(ticks_keep_to_the_kernels_split_only_in_a_thread_that_switches_often),
        cmocka_unit_test(a_stop_that_waited_for_a_thread_to_wake_counts_for_what_others_leave),
        cmocka_unit_test(time_from_before_the_recording_is_left_out),
        cmocka_unit_test(without_switches_unsampled_time_follows_the_samples),
        cmocka_unit_test(a_paused_recording_charges_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
