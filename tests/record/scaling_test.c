/* The weights of samples from a source that polls. */
#include "support/scene.h"

#include "base/clock.h"

static struct scene polled_program(void)
{
    struct scene scene = {.script.traits.polls_schedule = true};
    scene_exec(&scene, PARENT, 0, "parent");
    scene_map(&scene, PARENT, 1, false);
    return scene;
}

static struct event *ran(struct scene *scene, uint32_t tid, uint64_t until, uint64_t length)
{
    struct event *event = scene_add(scene, EVENT_SCHEDULE, tid, until);
    event->schedule.running_ns = length * MICROSECOND;
    event->schedule.period_ns = MILLISECOND;
    return event;
}

static struct sample_event *stop(struct scene *scene, uint32_t tid, uint64_t time,
                                 void (*leaf)(void), enum cpu_mode mode)
{
    scene_sample(scene, tid, time, leaf);
    struct sample_event *sample = &(*vector_last(&scene->script.events))->sample;
    sample->mode = mode;
    return sample;
}

static uint64_t cpu_time(const struct scene *scene, uint32_t tid, const char *frames)
{
    return scene_time(scene, tid, WAIT_NONE, frames);
}

TEST(a_threads_samples_add_up_to_its_own_time)
{
    AUTO(scene_close) struct scene scene = polled_program();
    scene_fork(&scene, WORKER, 2);
    stop(&scene, PARENT, 1000, alpha, CPU_MODE_USER)->weight = 300 * MILLISECOND;
    stop(&scene, PARENT, 2000, beta, CPU_MODE_USER)->weight = 100 * MILLISECOND;
    stop(&scene, WORKER, 3000, beta, CPU_MODE_USER);
    ran(&scene, PARENT, 20000, 8000);
    ran(&scene, WORKER, 20000, 10000);
    scene_play(&scene, 30000);
    assert_int_equal(cpu_time(&scene, PARENT, "alpha"), 6000);
    assert_int_equal(cpu_time(&scene, PARENT, "beta"), 2000);
    assert_int_equal(cpu_time(&scene, WORKER, "beta"), 10000);
}

TEST(a_short_thread_that_was_hit_stands_for_those_that_were_not)
{
    AUTO(scene_close) struct scene scene = polled_program();
    for (uint64_t i = 0; i < 3; i++) {
        uint32_t tid = WORKER + 1 + (uint32_t)i;
        scene_fork(&scene, tid, 1000 * i + 2);
        if (i == 0)
            stop(&scene, tid, 200, beta, CPU_MODE_USER);
        ran(&scene, tid, 1000 * i + 500, 400);
        scene_add(&scene, EVENT_EXIT, tid, 1000 * i + 600);
    }
    stop(&scene, PARENT, 5000, alpha, CPU_MODE_USER);
    ran(&scene, PARENT, 20000, 9000);
    scene_play(&scene, 30000);
    assert_int_equal(cpu_time(&scene, WORKER + 1, "beta"), 1200);
    assert_int_equal(cpu_time(&scene, PARENT, "alpha"), 9000);
}

TEST(a_long_thread_without_samples_gives_its_time_to_no_other)
{
    AUTO(scene_close) struct scene scene = polled_program();
    scene_fork(&scene, WORKER, 2);
    stop(&scene, PARENT, 1000, alpha, CPU_MODE_USER);
    ran(&scene, PARENT, 20000, 1000);
    ran(&scene, WORKER, 20000, 15000);
    scene_play(&scene, 30000);
    assert_int_equal(cpu_time(&scene, PARENT, "alpha"), 1000);
    assert_in_range(cpu_time(&scene, WORKER, MARKER_UNSAMPLED), 14999, 15000);
}

TEST(the_time_after_an_exit_is_the_kernels_under_the_last_stack)
{
    AUTO(scene_close) struct scene scene = polled_program();
    stop(&scene, PARENT, 1000, alpha, CPU_MODE_KERNEL)->weight = 0;
    ran(&scene, PARENT, 9000, 7000)->schedule.in_kernel = true;
    scene_play(&scene, 10000);
    assert_int_equal(cpu_time(&scene, PARENT, "outer;alpha;[kernel]"), 7000);
}

/* 500 ms each in alpha and beta. */
static struct scene split_by_ticks(enum cpu_mode in_alpha, enum cpu_mode in_beta,
                                   uint64_t system_ms)
{
    struct scene scene = polled_program();
    for (uint64_t i = 1; i <= 1000; i++)
        stop(&scene, PARENT, 1000 * i, i % 2 ? alpha : beta, i % 2 ? in_alpha : in_beta);
    ran(&scene, PARENT, 1000500, 1000000);
    struct event *event = scene_add(&scene, EVENT_TICKS, PARENT, 1000600);
    event->ticks.system_ns = system_ms * MILLISECOND;
    event->ticks.user_ns = SECOND - event->ticks.system_ns;
    scene_play(&scene, 1001000);
    return scene;
}

TEST(the_kernels_ticks_move_samples_in_and_out_of_it_but_not_between_functions)
{
    static const struct {
        enum cpu_mode in_alpha, in_beta;
        uint64_t system_ms, under_alpha_ms, under_beta_ms;
    } cases[] = {
        {CPU_MODE_USER, CPU_MODE_KERNEL, 200, 0, 200},
        {CPU_MODE_LONG_CALL, CPU_MODE_KERNEL, 600, 500, 100},
        {CPU_MODE_USER, CPU_MODE_KERNEL, 520, 0, 500},
        {CPU_MODE_USER, CPU_MODE_EITHER, 430, 0, 400},
        {CPU_MODE_USER, CPU_MODE_KERNEL, 630, 100, 500},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO(scene_close)
        struct scene scene =
            split_by_ticks(cases[i].in_alpha, cases[i].in_beta, cases[i].system_ms);
        uint64_t under_alpha = cpu_time(&scene, PARENT, "alpha;[kernel]");
        uint64_t under_beta = cpu_time(&scene, PARENT, "beta;[kernel]");
        assert_int_equal(under_alpha, 1000 * cases[i].under_alpha_ms);
        assert_int_equal(under_beta, 1000 * cases[i].under_beta_ms);
        assert_int_equal(under_alpha + cpu_time(&scene, PARENT, "alpha"), 500000);
        assert_int_equal(under_beta + cpu_time(&scene, PARENT, "beta"), 500000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_threads_samples_add_up_to_its_own_time),
        cmocka_unit_test(a_short_thread_that_was_hit_stands_for_those_that_were_not),
        cmocka_unit_test(a_long_thread_without_samples_gives_its_time_to_no_other),
        cmocka_unit_test(the_time_after_an_exit_is_the_kernels_under_the_last_stack),
        cmocka_unit_test(the_kernels_ticks_move_samples_in_and_out_of_it_but_not_between_functions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
