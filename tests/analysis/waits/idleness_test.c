#include "support/sketch.h"

#include "analysis/causes/explain.h"

#include <math.h>

#define WRAPPER "sleep_on_events;poller_wait;epoll_wait"

static void block(struct sketch *sketch, const char *stack, enum wait_kind kind, double time)
{
    sketch_wait(sketch, stack, time);
    sample_edit(sketch->store, sample_end(sketch->store) - 1)->measure =
        measure_of_wait(sketch->store, kind, "", 0);
    thread_edit(sketch->store, sketch->thread)->blocked_ns += (uint64_t)(time * 1e6);
}

static void compute(struct sketch *sketch, const char *stack, int time)
{
    for (int i = 0; i < time; i++)
        sketch_cpu(sketch, stack, 1);
    thread_edit(sketch->store, sketch->thread)->running_ns += (uint64_t)(time * 1e6);
}

/* Everything waits through one wrapper: a daemon, and a session that serves `requests`. */
static void sketch_database(struct sketch *sketch, enum socket_role role, int requests)
{
    sketch_run(sketch);
    process_edit(sketch->store, 1)->socket_role = role;
    block(sketch, "main;flusher;" WRAPPER, WAIT_POLL, 1000);
    sketch_thread(sketch, "session");
    for (int i = 0; i < requests; i++) {
        block(sketch, "session;next_request;poller_wait;epoll_wait", WAIT_POLL, 50);
        compute(sketch, "session;execute;plan", 10);
        block(sketch, "session;execute;update;RowLockAcquire;queue_up;" WRAPPER, WAIT_POLL, 35);
        block(sketch, "session;execute;await_replica;" WRAPPER, WAIT_POLL, 5);
    }
    block(sketch, "session;next_request;poller_wait;epoll_wait", WAIT_POLL, 1000 - 100 * requests);
}

static bool flag_of(const json_t *view, const char *name, const char *key)
{
    const json_t *row = row_named(json_object_get(view, "rows"), name);
    assert_non_null(row);
    return json_is_true(json_object_get(row, key));
}

TEST(one_wrapper_does_not_merge_locks_requests_and_daemons)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    sketch_database(&sketch, SOCKET_ROLE_SERVER, 10);
    AUTO(auto_json) json_t *view = sketch_view(&sketch, "waits", (struct query_options){0});
    assert_true(flag_of(view, "flusher", "idle") && flag_of(view, "next_request", "idle"));
    assert_true(flag_of(view, "RowLockAcquire", "lock") &&
                !flag_of(view, "RowLockAcquire", "idle"));
    assert_false(flag_of(view, "await_replica", "lock") || flag_of(view, "await_replica", "idle"));
    assert_near(cell_of(view, "RowLockAcquire", "wait_us"), 350000, 1);
}

TEST(a_hidden_function_leaves_its_wait_to_its_caller)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    sketch_database(&sketch, SOCKET_ROLE_SERVER, 10);
    AUTO(auto_json)
    json_t *view = sketch_view(&sketch, "waits", (struct query_options){.hide = "await_replica"});
    assert_near(cell_of(view, "execute", "wait_us"), 50000, 1);
}

TEST(the_verdict_on_a_server_is_about_its_busy_time)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    AUTO(explanation_free) struct explanation explanation = {0};
    sketch_database(&sketch, SOCKET_ROLE_SERVER, 2);
    explain_profile(sketch_query(&sketch, (struct query_options){0}), &explanation);
    assert_string_equal(explanation.findings.items->name, "RowLockAcquire");
    assert_int_equal(explanation.findings.items->cause, CAUSE_LOCKS);
    assert_near(explanation.findings.items->share, 0.7, 0.01);
    assert_near(explanation.breakdown[CAUSE_IDLE].share, 0.9, 0.02);
}

TEST(an_idle_server_gets_no_advice)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    AUTO(explanation_free) struct explanation explanation = {0};
    sketch_database(&sketch, SOCKET_ROLE_SERVER, 0);
    explain_profile(sketch_query(&sketch, (struct query_options){0}), &explanation);
    assert_int_equal(explanation.findings.count, 1);
    assert_int_equal(explanation.findings.items->cause, CAUSE_IDLE);
    assert_null(explanation.findings.items->advice);
}

TEST(a_client_that_waits_for_answers_is_not_idle)
{
    AUTO(sketch_free) struct sketch sketch = {0};
    AUTO(explanation_free) struct explanation explanation = {0};
    sketch_database(&sketch, SOCKET_ROLE_CLIENT, 0);
    explain_profile(sketch_query(&sketch, (struct query_options){0}), &explanation);
    assert_true(explanation.findings.count && !explanation.service_verdict);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_wrapper_does_not_merge_locks_requests_and_daemons),
        cmocka_unit_test(a_hidden_function_leaves_its_wait_to_its_caller),
        cmocka_unit_test(the_verdict_on_a_server_is_about_its_busy_time),
        cmocka_unit_test(an_idle_server_gets_no_advice),
        cmocka_unit_test(a_client_that_waits_for_answers_is_not_idle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
