#include "support/scene.h"

#include "base/random.h"

static void script_a_family(struct scene *scene)
{
    scene_exec(scene, PARENT, 1, "parent");
    scene_map(scene, PARENT, 2, false);
    scene_sample(scene, PARENT, 1000, alpha);
    scene_fork(scene, CHILD, 1500);
    scene_fork(scene, WORKER, 1600);
    scene_sample(scene, CHILD, 2000, beta);
    scene_map(scene, PARENT, 2500, true);
    scene_sample(scene, WORKER, 3000, alpha);
    scene_sample(scene, CHILD, 3001, beta);
    scene_exec(scene, CHILD, 3500, "child");
    scene_sample(scene, CHILD, 4000, beta);
}

TEST(each_sample_sees_the_mappings_of_its_time_in_any_order_of_arrival)
{
    struct random random = {1};
    for (int round = 0; round < 12; round++) {
        AUTO(scene_close) struct scene scene = {0};
        script_a_family(&scene);
        struct event **events = scene.script.events.items;
        for (size_t left = scene.script.events.count; round && left > 1; left--) {
            struct event **chosen = &events[random_below(&random, left)], *last = events[left - 1];
            events[left - 1] = *chosen;
            *chosen = last;
        }
        const struct store *store = scene_play(&scene, 5000);
        assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, ";outer;alpha"), 1000);
        assert_int_equal(scene_time(&scene, WORKER, WAIT_NONE, ""), 1000);
        assert_int_equal(scene_time(&scene, WORKER, WAIT_NONE, "alpha"), 0);
        assert_int_equal(scene_time(&scene, CHILD, WAIT_NONE, ";outer;beta"), 2000);
        assert_int_equal(scene_time(&scene, CHILD, WAIT_NONE, MARKER_UNKNOWN), 1000);
        assert_int_equal(process_end(store) - 1, 2);
        assert_int_equal(process_at(store, 2)->parent, 1);
        assert_string_equal(text_at(store, process_at(store, 2)->name), "child");
    }
}

TEST(a_process_outlives_its_first_thread)
{
    AUTO(scene_close) struct scene scene = {0};
    scene_map(&scene, PARENT, 1, false);
    scene_exec(&scene, PARENT, 0, "parent");
    scene_fork(&scene, WORKER, 10);
    scene_add(&scene, EVENT_EXIT, PARENT, 20);
    scene_sample(&scene, WORKER, 1000, alpha);
    scene_add(&scene, EVENT_EXIT, WORKER, 1500);
    const struct store *store = scene_play(&scene, 2000);
    assert_int_equal(scene_time(&scene, WORKER, WAIT_NONE, ";outer;alpha"), 1000);
    assert_int_equal(process_at(store, 1)->end_ns, 1500000);
}

TEST(a_reused_process_id_is_a_new_process)
{
    AUTO(scene_close) struct scene scene = {0};
    scene_exec(&scene, PARENT, 0, "parent");
    scene_fork(&scene, CHILD, 10);
    scene_map(&scene, CHILD, 20, false);
    scene_add(&scene, EVENT_EXIT, CHILD, 30);
    scene_fork(&scene, CHILD, 40);
    scene_sample(&scene, CHILD, 1000, alpha);
    const struct store *store = scene_play(&scene, 2000);
    assert_int_equal(process_end(store) - 1, 3);
    assert_int_equal(scene_time(&scene, CHILD, WAIT_NONE, MARKER_UNKNOWN), 1000);
}

TEST(lost_samples_are_counted_and_their_time_has_a_row)
{
    AUTO(scene_close) struct scene scene = {.script.usage.ru_utime.tv_usec = 10000};
    scene_exec(&scene, PARENT, 0, "parent");
    scene_map(&scene, PARENT, 1, false);
    scene_sample(&scene, PARENT, 1000, alpha);
    scene_add(&scene, EVENT_LOST, PARENT, 9000)->lost.samples = 8;
    scene_add(&scene, EVENT_LOST, PARENT, 9001)->lost.maybe_mappings = true;
    scene_sample(&scene, PARENT, 10000, alpha);
    const struct store *store = scene_play(&scene, 10000);
    assert_int_equal(run_at(store, 1)->lost_samples, 8);
    assert_int_equal(run_at(store, 1)->unsampled_ns, 8000000);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, "alpha"), 2000);
    assert_int_equal(scene_time(&scene, PARENT, WAIT_NONE, MARKER_UNSAMPLED), 8000);
    assert_non_null(strstr(text_at(store, warning_at(store, 1)->text), "were lost"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sample_sees_the_mappings_of_its_time_in_any_order_of_arrival),
        cmocka_unit_test(a_process_outlives_its_first_thread),
        cmocka_unit_test(a_reused_process_id_is_a_new_process),
        cmocka_unit_test(lost_samples_are_counted_and_their_time_has_a_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
