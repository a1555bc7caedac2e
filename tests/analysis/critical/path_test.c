/* The critical path of runs whose every moment is known. Times are in milliseconds. */
#include "support/unit.h"

#include "analysis/critical/metric.h"
#include "analysis/critical/peers.h"
#include "base/clock.h"
#include "base/random.h"
#include "store/tables/waits/span.h"
#include "store/tables/waits/wakeup.h"

#include <math.h>

static struct store *store;
static struct profile profile;
static struct graph graph;
static struct critical_path path;

static uint64_t ns(double ms)
{
    return (uint64_t)llround(ms * MILLISECOND);
}

static int open_store(void **state)
{
    (void)state;
    store = store_new();
    return 0;
}

static int close_store(void **state)
{
    (void)state;
    critical_path_free(&path);
    graph_free(&graph);
    profile_free(&profile);
    return 0;
}

/* A thread's tid is its id, and its life grows with what it is given to do. */
static thread_id add_thread(process_id process, thread_id creator)
{
    uint64_t now = thread_at(store, creator)->end_ns;
    return thread_add(store, &(struct thread){process, thread_end(store), .start_ns = now,
                                              .end_ns = now, .creator = creator});
}

static thread_id add_process(run_id run, thread_id creator)
{
    struct process process = {run, thread_at(store, creator)->process, .pid = thread_end(store)};
    return add_thread(process_add(store, &process), creator);
}

static thread_id start_run(void)
{
    struct run run = {
        .frequency = 1000, .has_times = true, .has_waits = true, .has_exit_status = true};
    return add_process(run_add(store, &run), 0);
}

static thread_id spawn(thread_id creator)
{
    return add_thread(thread_at(store, creator)->process, creator);
}

static thread_id fork_child(thread_id creator)
{
    return add_process(thread_run(store, creator), creator);
}

/* Such as "main:12;leaf". */
static stack_id stack_of(const char *frames)
{
    AUTO_FREE char *copy = xstrdup(frames);
    stack_id stack = 0;
    for (char *rest = copy, *frame; (frame = strsep(&rest, ";"));) {
        struct function function = {.name = text_intern(store, strsep(&frame, ":"))};
        struct site site = {function_intern(store, &function),
                            .line = frame ? (uint32_t)strtoul(frame, NULL, 10) : 0};
        stack = stack_push(
            store, stack,
            location_intern(store, &(struct location){.site = site_intern(store, &site)}));
    }
    return stack;
}

/* Returns its start. */
static uint64_t live(thread_id id, double length, double running)
{
    struct thread *thread = thread_edit(store, id);
    uint64_t start = thread->end_ns;
    span_add(store, &(struct span){start, ns(length), ns(running), .thread = id});
    thread->end_ns += ns(length);
    thread->running_ns += ns(running);
    struct run *run = run_edit(store, thread_run(store, id));
    run->wall_ns = GREATER(run->wall_ns, thread->end_ns);
    return start;
}

static void add_samples(thread_id id, uint64_t start_ns, double length, int count,
                        const char *stack)
{
    for (int i = 0; i < count; i++)
        sample_add(store, &(struct sample){start_ns + ns(length * (i + 0.5) / count), MILLISECOND,
                                           id, stack_of(stack), measure_of_cpu(store), 1});
}

static void add_wait(thread_id id, uint64_t start_ns, double length, const char *stack,
                     struct measure measure)
{
    measure.metric = metric_named(store, METRIC_WAIT, UNIT_NANOSECONDS, QUALITY_SAMPLED);
    sample_add(store, &(struct sample){start_ns, ns(length), id, stack_of(stack),
                                       measure_intern(store, &measure), 1});
}

static void work(thread_id id, int length, const char *stack)
{
    add_samples(id, live(id, length, length), length, length, stack);
}

static void block(thread_id id, double length, const char *stack, struct measure measure)
{
    add_wait(id, live(id, length, 0), length, stack, measure);
}

/* 16 ms in which work alternates with waits too short to see. */
static void mix(thread_id id, int running, const char *stack, struct measure measure)
{
    uint64_t start = live(id, 16, running);
    add_samples(id, start, 16, running, stack);
    add_wait(id, start, 16 - running, "short_wait", measure);
}

static void hold(thread_id id, uint64_t number, uint64_t peer)
{
    endpoint_add(store, &(struct endpoint){0, thread_at(store, id)->process, number, .peer = peer});
}

static const struct measure sleep_wait = {.wait = WAIT_SLEEP, .timed_out = true};
static const struct measure condition = {.wait = WAIT_CONDITION, .address = 64};
static const struct measure lock = {.wait = WAIT_LOCK, .address = 128};

static void find_path(void)
{
    assert_success(profile_adopt(&profile, store));
    graph_build(&graph, store);
    critical_path_find(&path, &graph);
}

static double kept(struct query_options options)
{
    AUTO(query_close) struct query query = {0};
    options.metric = METRIC_CRITICAL;
    assert_success(query_open_any(&query, &profile, &options));
    struct amount amount;
    double sum = 0;
    table_for_each (sample, sample, store)
        sum += query_weigh(&query, &query.metric, sample, &amount) ? amount.weight : 0;
    return sum / MILLISECOND;
}

/* NULL for the whole path. */
static double on_path(const char *function)
{
    return kept((struct query_options){.focus = function});
}

static void assert_edge(size_t stretch, enum edge_kind kind, enum edge_evidence evidence)
{
    assert_true(stretch < path.stretches.count);
    assert_int_equal(path.stretches.items[stretch].kind, kind);
    assert_int_equal(path.stretches.items[stretch].evidence, evidence);
}

TEST(a_join_leads_to_the_thread_that_it_names)
{
    thread_id main = start_run();
    work(main, 10, "before");
    thread_id slow = spawn(main), rival = spawn(main);
    work(slow, 100, "slow");
    work(rival, 100, "rival");
    block(main, 100, "pthread_join", (struct measure){.wait = WAIT_CONDITION, .awaited = rival});
    work(main, 20, "after");
    find_path();
    assert_float_equal(on_path(NULL), 130, 1e-6);
    assert_float_equal(on_path("rival"), 100, 0.01);
    assert_edge(0, EDGE_FORK, EDGE_SEEN);
    assert_edge(1, EDGE_JOIN, EDGE_SEEN);
    assert_float_equal(kept((struct query_options){.time = "5ms..50ms"}), 45, 0.01);
    assert_float_equal(kept((struct query_options){.thread = "1"}), 30, 0.01);
}

TEST(a_parent_waits_for_its_last_child_and_for_that_childs_exit)
{
    thread_id make = start_run();
    work(make, 2, "make");
    thread_id slow = fork_child(make), quick = fork_child(make);
    work(slow, 200, "slow");
    work(quick, 50, "quick");
    block(make, 50, "wait4", (struct measure){.wait = WAIT_CHILD});
    work(make, 1, "make");
    block(make, 154, "wait4", (struct measure){.wait = WAIT_CHILD});
    find_path();
    assert_float_equal(on_path("slow"), 200, 0.01);
    assert_float_equal(on_path("wait4"), 5, 0.01);
    assert_edge(1, EDGE_CHILD, EDGE_SEEN);
}

TEST(a_sleeper_that_ends_each_wait_beats_a_thread_that_always_runs)
{
    thread_id main = start_run(), sleeper = spawn(main);
    work(spawn(main), 220, "bystander");
    for (int i = 0; i < 20; i++) {
        block(sleeper, 10, "nap", sleep_wait);
        work(sleeper, 1, "post");
        block(main, i ? 10 : 11, "take", condition);
        work(main, 1, "use");
    }
    find_path();
    assert_float_equal(on_path("nap"), 200, 0.01);
    assert_edge(0, EDGE_CONDITION, EDGE_INFERRED);
    assert_int_equal(path.doubtful_ns, 0);
}

/* Its threads are looked at once a period, so that their wake-ups are timed roughly. */
static thread_id start_polled_run(void)
{
    thread_id thread = start_run();
    run_edit(store, thread_run(store, thread))->source = text_intern(store, "ptrace");
    return thread;
}

/* The main thread seems to wake `late` milliseconds after each nap of the second. */
static struct graph_edge wake_by_naps(double late)
{
    thread_id main = start_polled_run(), sleeper = spawn(main);
    work(spawn(main), 198, "bystander");
    for (int i = 0; i < 50; i++) {
        block(sleeper, 3.9, "nap", sleep_wait);
        live(sleeper, 0.1, 0.1);
        block(main, i ? 3.9 : 3.9 + late, "take", condition);
        live(main, 0.1, 0.1);
    }
    find_path();
    return graph.threads[main].waits.items[10].edge;
}

TEST(a_sleeper_that_is_seen_to_wake_in_the_same_round_is_the_waker)
{
    struct graph_edge edge = wake_by_naps(-0.05);
    assert_int_equal(edge.waker, 2);
    assert_int_equal(edge.evidence, EDGE_INFERRED);
}

TEST(a_thread_that_always_runs_is_a_doubtful_waker_beside_a_sleeper)
{
    assert_int_equal(wake_by_naps(-0.8).evidence, EDGE_DOUBTFUL);
}

TEST(a_wait_ends_where_its_thread_makes_another)
{
    thread_id make = start_polled_run();
    work(make, 2, "make");
    thread_id first = fork_child(make);
    work(first, 100, "first");
    thread_id second = fork_child(first);
    thread_edit(store, second)->creator = thread_at(store, make)->tid;
    process_edit(store, thread_at(store, second)->process)->parent =
        thread_at(store, make)->process;
    work(second, 50, "second");
    block(make, 151, "wait4", (struct measure){.wait = WAIT_CHILD});
    find_path();
    assert_float_equal(on_path("first"), 100, 1);
    assert_float_equal(on_path("second"), 50, 1);
}

TEST(a_timeout_has_no_waker)
{
    thread_id main = start_run();
    work(spawn(main), 100, "bystander");
    block(main, 100, "timed_wait", (struct measure){.wait = WAIT_CONDITION, .timed_out = true});
    find_path();
    assert_float_equal(on_path("timed_wait"), 100, 0.01);
}

TEST(a_thread_that_is_killed_last_did_not_end_the_process)
{
    thread_id main = start_run(), monitor = spawn(main);
    work(main, 100, "needed");
    block(monitor, 110, "nap", (struct measure){.wait = WAIT_SLEEP});
    find_path();
    assert_float_equal(on_path("needed"), 100, 0.01);
}

TEST(a_worker_may_end_the_process_while_the_main_thread_sleeps)
{
    for (int timed_out = 0; timed_out < 2; timed_out++) {
        thread_id main = start_run();
        work(spawn(main), 100, timed_out ? "spare" : "needed");
        block(main, 100, "nap", (struct measure){.wait = WAIT_SLEEP, .timed_out = timed_out});
    }
    find_path();
    assert_float_equal(on_path("needed"), 100, 0.01);
    assert_float_equal(on_path("nap"), 100, 0.01);
}

TEST(two_wakers_that_fit_alike_put_the_path_in_doubt)
{
    thread_id main = start_run();
    work(spawn(main), 110, "one");
    work(spawn(main), 110, "other");
    block(main, 100, "take", condition);
    work(main, 10, "use");
    find_path();
    assert_edge(0, EDGE_CONDITION, EDGE_DOUBTFUL);
    AUTO(strings_free) struct strings doubts = {0};
    critical_path_doubts(&path, &graph, &doubts);
    assert_int_equal(doubts.count, 1);
    assert_non_null(strstr(doubts.items[0], "91% of the critical path is in doubt"));
}

TEST(a_recorded_wakeup_settles_it)
{
    thread_id main = start_run(), one = spawn(main), other = spawn(main);
    work(one, 110, "one");
    work(other, 110, "other");
    block(main, 100, "take", lock);
    work(main, 10, "use");
    wakeup_add(store, &(struct wakeup){ns(100), one, main});
    find_path();
    assert_float_equal(on_path("one"), 100, 0.01);
    assert_edge(0, EDGE_LOCK, EDGE_SEEN);
}

TEST(a_loop_of_sleeps_waits_for_the_work_that_ends_it)
{
    thread_id main = start_run();
    work(spawn(main), 95, "worker");
    for (int i = 0; i < 10; i++) {
        /* One was restarted, and so is not known to be a sleep. */
        block(main, 9.99, "nap", i == 8 ? (struct measure){.wait = WAIT_OTHER} : sleep_wait);
        live(main, 0.01, 0.01);
    }
    find_path();
    assert_float_equal(on_path("worker"), 95, 0.01);
    assert_edge(0, EDGE_POLLING, EDGE_INFERRED);
}

TEST(a_socket_leads_to_its_peer_only_if_that_is_recorded)
{
    thread_id client = start_run(), server = fork_child(client);
    work(fork_child(client), 150, "bystander");
    hold(client, 10, 14);
    hold(server, 14, 10);
    hold(client, 18, 0);
    work(server, 150, "serve");
    block(client, 100, "ask", (struct measure){.wait = WAIT_SOCKET, .endpoint = 10});
    work(client, 1, "use");
    block(client, 49, "download", (struct measure){.wait = WAIT_SOCKET, .endpoint = 18});
    find_path();
    assert_float_equal(on_path("serve"), 100, 0.01);
    assert_float_equal(on_path("download"), 49, 0.01);

    AUTO(peers_free) struct peers peers;
    struct peer_list list;
    peers_open(&peers, store);
    const struct graph_wait *waits = graph.threads[client].waits.items;
    peers_find(&peers, client, waits[0].measure, &list);
    assert_int_equal(list.place, PEER_RECORDED);
    assert_int_equal(list.processes[0], thread_at(store, server)->process);
    peers_find(&peers, client, waits[1].measure, &list);
    assert_int_equal(list.place, PEER_OUTSIDE);
}

TEST(brief_waits_lead_through_a_pipeline_to_its_busiest_stage)
{
    thread_id last = start_run(), middle = fork_child(last), first = fork_child(last);
    hold(last, 8, 9);
    hold(middle, 9, 8);
    hold(middle, 12, 13);
    hold(first, 13, 12);
    for (int i = 0; i < 20; i++) {
        work(first, 16, "unpack");
        mix(middle, 8, "filter", (struct measure){.wait = WAIT_PIPE, .endpoint = 12});
        mix(last, 4, "count", (struct measure){.wait = WAIT_PIPE, .endpoint = 8});
    }
    find_path();
    assert_float_equal(on_path("unpack"), 320, 0.01);
}

TEST(threads_that_take_turns_share_the_path)
{
    thread_id main = start_run(), other = spawn(main);
    for (int i = 0; i < 20; i++) {
        mix(main, 4, "ask", condition);
        mix(other, 12, "answer", condition);
    }
    find_path();
    assert_float_equal(on_path("ask"), 80, 0.01);
    assert_float_equal(on_path("answer"), 240, 0.01);
    assert_int_equal(path.shared_ns, ns(320));
}

TEST(a_busy_lock_leaves_only_what_is_done_with_it_held)
{
    thread_id threads[4] = {start_run()};
    for (size_t i = 1; i < LENGTH(threads); i++)
        threads[i] = spawn(threads[0]);
    for (size_t i = 0; i < 20 * LENGTH(threads); i++) {
        thread_id id = threads[i % LENGTH(threads)];
        uint64_t start = live(id, 16, 7);
        add_samples(id, start, 16, 2, "loop:1;outside");
        add_wait(id, start, 9, "loop:2;pthread_mutex_lock", lock);
        add_samples(id, start, 16, 4, "loop:3;inside");
        add_samples(id, start, 16, 1, "loop:4;pthread_mutex_unlock");
    }
    find_path();
    assert_float_equal(on_path("inside"), 320, 5);
    assert_float_equal(on_path(NULL), 320, 1e-6);
}

static thread_id start_rank(uint32_t rank, double started)
{
    thread_id thread = start_run();
    struct run *run = run_edit(store, thread_run(store, thread));
    run->has_rank = true;
    run->rank = rank;
    run->started_unix_ns = ns(started);
    return thread;
}

TEST(a_rank_that_spins_waits_for_the_late_one)
{
    thread_id early = start_rank(0, 1000), late = start_rank(1, 1020);
    work(early, 40, "spare");
    work(early, 80, "main;MPI_Barrier;plugin_poll");
    work(early, 50, "finish");
    work(late, 100, "late");
    work(late, 10, "spare");
    find_path();
    assert_int_equal(graph.jobs.count, 1);
    assert_float_equal(on_path("late"), 100, 1);
    assert_float_equal(on_path("finish"), 50, 1);
    assert_float_equal(on_path(NULL), 170, 1e-6);
    assert_edge(0, EDGE_MPI, EDGE_INFERRED);
}

TEST(repeated_runs_each_have_a_path)
{
    work(start_run(), 30, "first");
    work(start_run(), 50, "second");
    find_path();
    assert_int_equal(graph.jobs.count, 2);
    assert_float_equal(on_path(NULL), 80, 1e-6);
    assert_float_equal(kept((struct query_options){.run = "2"}), 50, 0.01);
}

TEST(a_profile_without_waits_says_so)
{
    work(start_run(), 30, "first");
    run_edit(store, 1)->has_waits = false;
    find_path();
    AUTO(query_close) struct query query = {0};
    assert_failure(
        query_open_any(&query, &profile, &(struct query_options){METRIC_CRITICAL, .limit = 1}),
        "no critical path");
}

/* Whether every thread reaches its end, if each wait is over only once its waker has got there. */
static bool is_free_of_cycles(void)
{
    AUTO_FREE size_t *passed = xcalloc(graph.thread_count, sizeof *passed);
    size_t left = 1;
    for (bool has_moved = true; has_moved && left;) {
        has_moved = false;
        left = 0;
        for (thread_id id = 1; id < graph.thread_count; id++) {
            const struct graph_thread *thread = &graph.threads[id];
            for (; passed[id] < thread->waits.count; passed[id]++, has_moved = true) {
                const struct graph_wait *wait = &thread->waits.items[passed[id]];
                thread_id waker = wait->is_brief ? 0 : wait->edge.waker;
                if (passed[waker] < graph_wait_after(&graph.threads[waker], wait->edge.time_ns))
                    break;
            }
            left += thread->waits.count - passed[id];
        }
    }
    return !left;
}

TEST(any_run_has_a_graph_without_cycles_and_a_path_as_long_as_itself)
{
    struct random random = {1};
    uint64_t elapsed = 0;
    for (int run = 0; run < 200; run++) {
        thread_id first = start_run();
        run_edit(store, thread_run(store, first))->source =
            text_intern(store, run % 2 ? "perf" : "ptrace");
        for (int step = 0; step < 60; step++) {
            thread_id id = first + (thread_id)random_below(&random, thread_end(store) - first);
            int length = 1 + (int)random_below(&random, 12);
            struct measure measure = {.wait =
                                          (enum wait_kind)(WAIT_LOCK + random_below(&random, 7)),
                                      .awaited = first + (uint32_t)random_below(&random, 20)};
            uint64_t choice = random_below(&random, 20);
            if (choice < 2)
                (choice ? spawn : fork_child)(id);
            else if (choice < 8)
                work(id, length, choice < 4 ? "GOMP_barrier" : "work");
            else if (choice < 11)
                mix(id, length, "work", measure);
            else
                block(id, length, choice % 2 ? "wait" : "join", measure);
        }
        elapsed += run_at(store, thread_run(store, first))->wall_ns;
    }
    find_path();
    assert_true(is_free_of_cycles());
    assert_int_equal(path.elapsed_ns, elapsed);
    assert_float_equal(on_path(NULL), (double)elapsed / MILLISECOND, 1e-3);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_store, close_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_join_leads_to_the_thread_that_it_names),
        CASE(a_parent_waits_for_its_last_child_and_for_that_childs_exit),
        CASE(a_sleeper_that_ends_each_wait_beats_a_thread_that_always_runs),
        CASE(a_sleeper_that_is_seen_to_wake_in_the_same_round_is_the_waker),
        CASE(a_thread_that_always_runs_is_a_doubtful_waker_beside_a_sleeper),
        CASE(a_wait_ends_where_its_thread_makes_another),
        CASE(a_timeout_has_no_waker),
        CASE(a_thread_that_is_killed_last_did_not_end_the_process),
        CASE(a_worker_may_end_the_process_while_the_main_thread_sleeps),
        CASE(two_wakers_that_fit_alike_put_the_path_in_doubt),
        CASE(a_recorded_wakeup_settles_it),
        CASE(a_loop_of_sleeps_waits_for_the_work_that_ends_it),
        CASE(a_socket_leads_to_its_peer_only_if_that_is_recorded),
        CASE(brief_waits_lead_through_a_pipeline_to_its_busiest_stage),
        CASE(threads_that_take_turns_share_the_path),
        CASE(a_busy_lock_leaves_only_what_is_done_with_it_held),
        CASE(a_rank_that_spins_waits_for_the_late_one),
        CASE(repeated_runs_each_have_a_path),
        CASE(a_profile_without_waits_says_so),
        CASE(any_run_has_a_graph_without_cycles_and_a_path_as_long_as_itself),

    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
