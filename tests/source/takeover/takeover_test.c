#include "process/procfs.h"
#include "source/takeover/takeover.h"
#include "source/takeover/tracer_log.h"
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
    struct takeover *takeover =
        takeover_new(&(struct source_options){.target = &target, .frequency = 1}, queue,
                     (struct clock_switch){0});
    size_t before = own_threads();
    takeover_note_depth(takeover, NOBODY, NOBODY, true);
    takeover_note_depth(takeover, NOBODY, NOBODY + 1, true);
    assert_int_equal(own_threads(), before);
    takeover_note_depth(takeover, NOBODY, NOBODY, true);
    assert_int_equal(own_threads(), before + 1);
    takeover_free(takeover);
    event_queue_free(queue);
}

static bool calls_recorder(uint64_t address, size_t size)
{
    struct target target = {.kind = TARGET_PROCESS, .pid = NOBODY};
    struct event_queue *queue = event_queue_new();
    struct takeover *takeover =
        takeover_new(&(struct source_options){.target = &target}, queue, (struct clock_switch){0});
    AUTO_FREE struct event *tick = event_new(EVENT_SAMPLE, NOBODY, NOBODY, 1, 0);
    tick->sample.state.stacks[0] = (struct memory_copy){.address = 1000000, .size = 60000};
    for (int i = 0; i < 10; i++)
        takeover_review(takeover, tick);
    takeover_call_recorder(takeover, 1);
    assert_null(event_queue_take(queue));

    tick->sample.state.stacks[0] = (struct memory_copy){.address = address, .size = size};
    takeover_review(takeover, tick);
    takeover_call_recorder(takeover, 1);
    bool was_called = poll(&(struct pollfd){event_queue_descriptor(queue), POLLIN, 0}, 1, 0);
    takeover_free(takeover);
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
    AUTO(tracer_log_free) struct tracer_log log = {0};
    tracer_log_set_sampled(&log, 1, 0, true);
    tracer_log_set_sampled(&log, 2, 0, true);
    tracer_log_set_stopped(&log, 1, 10, true);
    tracer_log_set_stopped(&log, 1, 20, false);
    tracer_log_set_stopped(&log, 1, 30, true);
    assert_true(tracer_log_was_stopped(&log, 1, 15));
    assert_true(tracer_log_was_stopped(&log, 1, 35));
    assert_false(tracer_log_was_stopped(&log, 1, 25));
    assert_false(tracer_log_was_stopped(&log, 2, 15));
}

TEST(the_first_stop_is_ours_before_it_has_given_a_sample)
{
    AUTO(tracer_log_free) struct tracer_log log = {0};
    tracer_log_set_stopped(&log, 1, 10, true);
    assert_true(tracer_log_was_stopped(&log, 1, 15));
    assert_false(tracer_log_was_sampled(&log, 1, 15));
    assert_int_equal(tracer_log_last_length(&log, 1), 0);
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
