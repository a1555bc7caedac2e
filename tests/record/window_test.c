/* What the rules of each table make of its rows in a window of a run. */
#include "support/unit.h"

#include "record/sinks/window.h"
#include "store/rows.h"
#include "store/tables/locks/contention.h"
#include "store/tables/waits/span.h"

/* A run of 1,000 ns, with one thread that was born at 100. */
static struct store *one_thread(void)
{
    struct store *store = store_new();
    run_add(store, &(struct run){.wall_ns = 1000, .started_unix_ns = 5000, .has_times = true});
    process_add(store, &(struct process){.run = 1, .start_ns = 100, .end_ns = 950});
    thread_add(store, &(struct thread){.process = 1, .start_ns = 100, .running_ns = 777});
    stack_push(store, 0, location_of_marker(store, MARKER_KERNEL));
    return store;
}

static struct store *last_of(struct store *store, uint64_t length_ns)
{
    struct sliding_window window = {length_ns, .rows = store_new()};
    window_advance(&window, store, 1);
    struct store *extract = window_extract(&window, store, 1);
    window_free(&window);
    return extract;
}

TEST(cpu_time_without_samples_is_shown_as_such)
{
    for (uint64_t sampled = 100; sampled <= 400; sampled += 300) {
        AUTO(auto_store) struct store *store = one_thread();
        run_edit(store, 1)->frequency = 100000000;
        span_add(store, &(struct span){200, 800, 800, 0, 1});
        sample_add(store, &(struct sample){700, sampled, 1, 1, measure_of_cpu(store), 1});
        AUTO(auto_store) struct store *last = last_of(store, 400);

        uint64_t sum = 0;
        table_for_each (sample, sample, last)
            sum += sample->weight;
        assert_int_equal(sum, 400);
        assert_int_equal(run_at(last, 1)->unsampled_ns, 400 - sampled);
    }
}

TEST(a_window_counts_only_the_samples_that_were_lost_in_it)
{
    AUTO(auto_store) struct store *store = one_thread();
    AUTO(window_free) struct sliding_window window = {2000, .rows = store_new()};
    const uint64_t in_all[] = {0, 50, 57, 57, 57}, in_window[] = {0, 50, 57, 7, 0};
    for (size_t i = 0; i < LENGTH(in_all); i++) {
        run_edit(store, 1)->wall_ns = 1000 * (i + 1);
        run_edit(store, 1)->lost_samples = in_all[i];
        window_advance(&window, store, 1);
        AUTO(auto_store) struct store *last = window_extract(&window, store, 1);
        assert_int_equal(run_at(last, 1)->lost_samples, in_window[i]);
    }
}

TEST(a_wait_that_reaches_into_a_window_keeps_that_part_and_a_cpu_sample_does_not)
{
    AUTO(auto_store) struct store *store = one_thread();
    measure_id cpu = measure_of_cpu(store), sleep = measure_of_wait(store, WAIT_SLEEP, "", 0);
    sample_add(store, &(struct sample){500, 300, 1, 1, cpu, 1});
    sample_add(store, &(struct sample){500, 100, 1, 1, sleep, 1});
    sample_add(store, &(struct sample){500, 300, 1, 1, sleep, 1});
    sample_add(store, &(struct sample){900, 50, 1, 1, cpu, 1});
    AUTO(auto_store) struct store *last = last_of(store, 400);

    assert_int_equal(sample_end(last) - 1, 2);
    assert_int_equal(sample_at(last, 1)->time_ns, 0);
    assert_int_equal(sample_at(last, 1)->weight, 200);
    assert_int_equal(sample_at(last, 2)->time_ns, 300);
    assert_int_equal(sample_at(last, 2)->weight, 50);
}

TEST(the_totals_of_a_window_are_those_of_its_spans)
{
    AUTO(auto_store) struct store *store = one_thread();
    span_add(store, &(struct span){100, 300, 300, 0, 1});
    span_add(store, &(struct span){400, 400, 200, 100, 1});
    span_add(store, &(struct span){800, 100, 100, 0, 1});
    AUTO(auto_store) struct store *last = last_of(store, 400);

    assert_int_equal(thread_at(last, 1)->running_ns, 200);
    assert_int_equal(thread_at(last, 1)->runnable_ns, 50);
    assert_int_equal(thread_at(last, 1)->blocked_ns, 50);
    assert_int_equal(thread_at(last, 1)->start_ns, 0);
    assert_int_equal(thread_at(last, 1)->end_ns, 0);
    assert_int_equal(process_at(last, 1)->end_ns, 350);
    assert_int_equal(run_at(last, 1)->cpu_ns, 200);
    assert_int_equal(run_at(last, 1)->wall_ns, 400);
    assert_int_equal(run_at(last, 1)->started_unix_ns, 5600);
}

TEST(a_lock_keeps_its_totals_only_in_a_window_that_holds_the_whole_run)
{
    for (uint64_t length_ns = 400; length_ns <= 1000; length_ns += 600) {
        AUTO(auto_store) struct store *store = one_thread();
        lock_add(store, &(struct lock){.process = 1, .waits = 3});
        contention_add(store, &(struct contention){900, 10, 1, 1, 1, false});
        AUTO(auto_store) struct store *last = last_of(store, length_ns);
        assert_int_equal(lock_end(last) - 1, 1);
        assert_int_equal(lock_at(last, 1)->waits, length_ns == 1000 ? 3 : 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpu_time_without_samples_is_shown_as_such),
        cmocka_unit_test(a_window_counts_only_the_samples_that_were_lost_in_it),
        cmocka_unit_test(
            a_wait_that_reaches_into_a_window_keeps_that_part_and_a_cpu_sample_does_not),
        cmocka_unit_test(the_totals_of_a_window_are_those_of_its_spans),
        cmocka_unit_test(a_lock_keeps_its_totals_only_in_a_window_that_holds_the_whole_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
