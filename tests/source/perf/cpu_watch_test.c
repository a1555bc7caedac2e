/* On threads that do not exist, in a recording that covers no CPU. */
#include "support/unit.h"

#include "base/clock.h"
#include "source/perf/cpus.h"

enum {
    PROCESS = 5000000, /* above any real id */
    THREAD,
};

static const struct target target = {.kind = TARGET_LAUNCHED};

static void note(struct cpu_watch *watch, enum event_type type, uint32_t tid, uint64_t time)
{
    AUTO_FREE struct event *event = event_new(type, PROCESS, tid, time, 0);
    cpu_watch_note(watch, event);
}

static size_t missed_ends(struct cpu_watch *watch, int askings)
{
    size_t count = 0;
    while (askings--) {
        AUTO(cpu_news_free) struct cpu_news news = {0};
        count += cpu_watch_ask(watch, true, &news) ? news.endings.count : 0;
    }
    return count;
}

TEST(a_thread_that_is_gone_without_a_record_ran_elsewhere)
{
    AUTO(cpu_watch_free) struct cpu_watch watch = {.target = &target};
    note(&watch, EVENT_FORK, THREAD, 1);
    assert_int_equal(missed_ends(&watch, 3), 1);
    assert_true(cpu_mask_count(&watch.covered) > 0);
}

TEST(an_end_may_be_read_late_or_before_its_birth)
{
    AUTO(cpu_watch_free) struct cpu_watch watch = {.target = &target};
    note(&watch, EVENT_FORK, THREAD, 1);
    note(&watch, EVENT_EXIT, PROCESS, 3);
    assert_int_equal(missed_ends(&watch, 1), 0);
    note(&watch, EVENT_EXIT, THREAD, 2);
    note(&watch, EVENT_FORK, PROCESS, 1);
    note(&watch, EVENT_EXEC, PROCESS, 2);
    assert_int_equal(missed_ends(&watch, 3), 0);
}

TEST(a_thread_that_calls_exec_has_no_end_of_its_own)
{
    AUTO(cpu_watch_free) struct cpu_watch watch = {.target = &target};
    note(&watch, EVENT_FORK, THREAD, 1);
    note(&watch, EVENT_EXEC, PROCESS, 2);
    note(&watch, EVENT_EXIT, PROCESS, 3);
    assert_int_equal(missed_ends(&watch, 3), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_that_is_gone_without_a_record_ran_elsewhere),
        cmocka_unit_test(an_end_may_be_read_late_or_before_its_birth),
        cmocka_unit_test(a_thread_that_calls_exec_has_no_end_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
