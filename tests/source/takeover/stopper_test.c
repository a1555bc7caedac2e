#include "process/procfs.h"
#include "source/takeover/cover.h"
#include "source/takeover/stopper.h"
#include "support/unit.h"

#include <poll.h>
#include <unistd.h>

enum {
    NOBODY = 5000000 /* above any real pid */
};

static size_t own_threads(void)
{
    AUTO(vector_free) struct ids tids = {0};
    procfs_threads((uint32_t)getpid(), &tids);
    return tids.count;
}

TEST(one_short_copy_starts_no_tracer)
{
    struct target target = {.kind = TARGET_PROCESS, .pid = NOBODY};
    struct event_queue *queue = event_queue_new();
    struct stopper *stopper =
        stopper_new(&(struct source_options){.target = &target, .frequency = 1}, queue);
    size_t before = own_threads();
    stopper_note_depth(stopper, NOBODY, NOBODY, true);
    stopper_note_depth(stopper, NOBODY, NOBODY + 1, true);
    assert_int_equal(own_threads(), before);
    stopper_note_depth(stopper, NOBODY, NOBODY, true);
    assert_int_equal(own_threads(), before + 1);
    stopper_free(stopper);
    event_queue_free(queue);
}

static bool calls_recorder(uint64_t address, size_t size)
{
    struct target target = {.kind = TARGET_PROCESS, .pid = NOBODY};
    struct event_queue *queue = event_queue_new();
    struct stopper *stopper = stopper_new(&(struct source_options){.target = &target}, queue);
    AUTO_FREE struct event *tick = event_new(EVENT_SAMPLE, NOBODY, NOBODY, 1, 0);
    tick->sample.state.stacks[0] = (struct memory_copy){.address = 1000000, .size = 60000};
    for (int i = 0; i < 10; i++)
        stopper_review(stopper, tick);
    stopper_call_recorder(stopper, 1);
    assert_null(event_queue_take(queue));

    tick->sample.state.stacks[0] = (struct memory_copy){.address = address, .size = size};
    stopper_review(stopper, tick);
    stopper_call_recorder(stopper, 1);
    bool was_called = poll(&(struct pollfd){event_queue_descriptor(queue), POLLIN, 0}, 1, 0);
    stopper_free(stopper);
    event_queue_free(queue);
    return was_called;
}

TEST(the_recorder_is_called_only_for_a_copy_that_may_be_cut)
{
    assert_false(calls_recorder(1000400, 59600));
    assert_false(calls_recorder(999000, 60000));
    assert_true(calls_recorder(900000, 60000));
    assert_true(calls_recorder(999000, 4096));
}

TEST(only_a_switch_within_a_stop_of_that_thread_is_ours)
{
    AUTO(cover_free) struct cover cover = {0};
    cover_set_sampled(&cover, 1, 0, true);
    cover_set_sampled(&cover, 2, 0, true);
    cover_set_stopped(&cover, 1, 10, true);
    cover_set_stopped(&cover, 1, 20, false);
    cover_set_stopped(&cover, 1, 30, true);
    assert_true(cover_was_stopped(&cover, 1, 15));
    assert_true(cover_was_stopped(&cover, 1, 35));
    assert_false(cover_was_stopped(&cover, 1, 25));
    assert_false(cover_was_stopped(&cover, 2, 15));
}

TEST(the_first_stop_is_ours_before_it_has_given_a_sample)
{
    AUTO(cover_free) struct cover cover = {0};
    cover_set_stopped(&cover, 1, 10, true);
    assert_true(cover_was_stopped(&cover, 1, 15));
    assert_false(cover_was_sampled(&cover, 1, 15));
    assert_int_equal(cover_last_length(&cover, 1), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_short_copy_starts_no_tracer),
        cmocka_unit_test(the_recorder_is_called_only_for_a_copy_that_may_be_cut),
        cmocka_unit_test(only_a_switch_within_a_stop_of_that_thread_is_ours),
        cmocka_unit_test(the_first_stop_is_ours_before_it_has_given_a_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
