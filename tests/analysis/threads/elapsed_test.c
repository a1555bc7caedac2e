/* Concurrency, elapsed time and the order of waits, on a run whose every moment is known. */
#include "support/unit.h"

#include "analysis/threads/concurrency.h"
#include "analysis/waits/waits.h"
#include "base/clock.h"
#include "store/tables/waits/span.h"

enum {
    MAIN = 1,
    HELPER,
    IDLER,
};

static stack_id stack_of(struct store *store, const char *caller, const char *name)
{
    stack_id stack = 0;
    for (int depth = 0; depth < 2; depth++) {
        struct function function = {.name = text_intern(store, depth ? name : caller)};
        stack = stack_push(store, stack,
                           location_of_function(store, function_intern(store, &function)));
    }
    return stack;
}

static void add_span(struct store *store, thread_id thread, uint64_t from_ms, uint64_t length_ms,
                     enum wait_kind kind)
{
    uint64_t length = length_ms * MILLISECOND;
    struct span span = {from_ms * MILLISECOND, length, kind == WAIT_NONE ? length : 0,
                        kind == WAIT_RUNNABLE ? length : 0, thread};
    span_add(store, &span);
    thread_edit(store, thread)->running_ns += span.running_ns;
    thread_edit(store, thread)->blocked_ns += length - span.running_ns;
}

static void work(struct store *store, thread_id thread, uint64_t from_ms, uint64_t length_ms,
                 const char *name)
{
    add_span(store, thread, from_ms, length_ms, WAIT_NONE);
    for (uint64_t ms = from_ms + 1; ms <= from_ms + length_ms; ms++)
        sample_add(store,
                   &(struct sample){ms * MILLISECOND, MILLISECOND, thread,
                                    stack_of(store, "main", name), measure_of_cpu(store), 1});
}

static void block(struct store *store, thread_id thread, uint64_t from_ms, uint64_t length_ms,
                  stack_id stack, measure_id measure)
{
    add_span(store, thread, from_ms, length_ms, measure_at(store, measure)->wait);
    sample_add(store, &(struct sample){from_ms * MILLISECOND, length_ms * MILLISECOND, thread,
                                       stack, measure, 1});
}

/* 100 ms serial, 50 ms on two threads, two naps of 30 and 20 ms, and 50 ms without a core that no
 * sample covers. A third thread idles throughout, half on each futex word of its condition. */
static void build(struct profile *profile, struct query *query, struct timeline *timeline)
{
    struct store *store = store_new();
    run_id run = run_add(
        store, &(struct run){
                   .wall_ns = 250 * MILLISECOND, .cores = 4, .has_times = true, .has_waits = true});
    process_id process = process_add(store, &(struct process){.run = run, .pid = MAIN});
    for (uint32_t tid = MAIN; tid <= IDLER; tid++)
        thread_add(store, &(struct thread){.process = process, .tid = tid});
    work(store, MAIN, 0, 100, "serial");
    work(store, MAIN, 100, 50, "parallel");
    work(store, HELPER, 100, 50, "parallel");
    measure_id sleep = measure_of_wait(store, WAIT_SLEEP, "", 0);
    block(store, MAIN, 150, 30, stack_of(store, "retry", "nap"), sleep);
    block(store, MAIN, 180, 20, stack_of(store, "poll", "nap"), sleep);
    add_span(store, MAIN, 200, 50, WAIT_RUNNABLE);
    stack_id idle = stack_of(store, "main", "idle");
    block(store, IDLER, 0, 125, idle, measure_of_wait(store, WAIT_CONDITION, "ready+40", 40));
    block(store, IDLER, 125, 125, idle, measure_of_wait(store, WAIT_CONDITION, "ready+44", 44));
    assert_success(profile_adopt(profile, store));
    assert_success(query_open(query, profile, NULL));
    timeline_build(timeline, store);
}

#define THE_RUN                                                                                    \
    AUTO(profile_free) struct profile profile = {0};                                               \
    AUTO(query_close) struct query query = {0};                                                    \
    AUTO(timeline_free) struct timeline timeline = {0};                                            \
    build(&profile, &query, &timeline)

#define assert_milliseconds(ns, ms) assert_float_equal((ns) / MILLISECOND, ms, 0.01)

TEST(the_histogram_counts_threads_at_work)
{
    THE_RUN;
    AUTO(concurrency_free) struct concurrency concurrency = {0};
    query_concurrency(&query, &timeline, &concurrency);
    assert_int_equal(concurrency.time_at.count, 3);
    assert_milliseconds(concurrency.time_at.items[0], 100);
    assert_milliseconds(concurrency.time_at.items[1], 100);
    assert_milliseconds(concurrency.time_at.items[2], 50);
    assert_float_equal(concurrency.serial_share, 0.4, 1e-6);
    assert_float_equal(concurrency.mean, 0.8, 1e-6);
    assert_int_equal(concurrency.cores, 4);
}

static double elapsed_in(const struct timeline *timeline, const char *name)
{
    const struct store *store = timeline->store;
    double sum = 0;
    table_for_each (sample, sample, store) {
        function_id leaf = location_outer_function(store, stack_at(store, sample->stack)->location);
        sum += strcmp(function_name(store, leaf), name) ? 0 : timeline_elapsed(timeline, sample);
    }
    return sum;
}

TEST(serial_time_counts_twice_as_much_as_that_of_two_threads)
{
    THE_RUN;
    assert_milliseconds(elapsed_in(&timeline, "serial"), 100);
    assert_milliseconds(elapsed_in(&timeline, "parallel"), 50);
}

TEST(an_idle_thread_is_not_blamed_for_a_stall)
{
    THE_RUN;
    assert_milliseconds(elapsed_in(&timeline, "nap"), 50);
    assert_milliseconds(elapsed_in(&timeline, "idle"), 0);
}

TEST(waits_that_stall_come_first_and_have_their_callers)
{
    THE_RUN;
    AUTO(wait_groups_free) struct wait_groups groups = {0};
    query_waits(&query, &timeline, &groups);
    assert_int_equal(groups.count, 2);
    const struct wait_group *nap = &groups.items[0], *idle = &groups.items[1];
    assert_string_equal(function_name(profile.store, nap->function), "nap");
    assert_false(nap->idle);
    assert_int_equal(nap->parts.count, 2);
    assert_string_equal(function_name(profile.store, nap->parts.items->function), "retry");
    assert_milliseconds(nap->parts.items->wait_ns, 30);
    assert_true(idle->idle);
    assert_string_equal(idle->object, "ready");
    assert_milliseconds(idle->wait_ns, 250);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_histogram_counts_threads_at_work),
        cmocka_unit_test(serial_time_counts_twice_as_much_as_that_of_two_threads),
        cmocka_unit_test(an_idle_thread_is_not_blamed_for_a_stall),
        cmocka_unit_test(waits_that_stall_come_first_and_have_their_callers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
