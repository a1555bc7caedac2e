/* Predictions for made-up runs. Times are in milliseconds. */
#include "support/play.h"

#include "analysis/whatif/whatif.h"
#include "table/print/print.h"

#include <string.h>

struct prediction {
    double likely, low, high;
};

static struct prediction predict(struct play *play, const char *regex, double percent)
{
    AUTO(result_free) struct result result = {0};
    assert_success(whatif_result(play_query(play), regex, percent, &result));
    const struct cell *cells = result_cell(&result, result.rows.items, 0);
    return (struct prediction){cells[1].number / MILLISECOND, cells[2].number / MILLISECOND,
                               cells[3].number / MILLISECOND};
}

#define assert_takes(play, regex, percent, time)                                                   \
    assert_float_equal(predict(play, regex, percent).likely, time, 0.03 * (time) + 2)

TEST(the_other_branch_takes_over)
{
    PLAY(2);
    thread_id slow = play_start(&play, MAIN, NULL), quick = play_start(&play, MAIN, NULL);
    play_work(&play, slow, "slow", 400);
    play_work(&play, quick, "quick", 300);
    play_join(&play, slow);
    play_work(&play, MAIN, "main;merge", 100);
    assert_takes(&play, "^slow", 10, 460);
    assert_takes(&play, "^slow", 100, 400);
    assert_takes(&play, "^quick", 100, 500);
    assert_takes(&play, "slow|quick", 50, 300);
}

TEST(a_join_that_never_blocked_comes_before_the_next_task)
{
    PLAY(2);
    play_work(&play, play_start(&play, MAIN, NULL), "right", 200);
    play_work(&play, MAIN, "main;left", 320);
    play_work(&play, MAIN, "main;merge", 100);
    assert_takes(&play, "left", 100, 300);
}

TEST(threads_share_the_cores)
{
    PLAY(2);
    static const char *const names[] = {"north", "south", "east", "west"};
    for (size_t i = 0; i < LENGTH(names); i++)
        play_work_among(&play, play_start(&play, MAIN, NULL), names[i], 200, 2);
    play_join(&play, MAIN + 1);
    assert_takes(&play, "west", 100, 300);
    assert_takes(&play, "west|east|south", 100, 200);
}

TEST(time_lost_to_other_programs_shrinks_with_the_work)
{
    PLAY(1);
    play_work_among(&play, MAIN, "main;copy", 190, 2);
    play_work_among(&play, MAIN, "main;sum", 10, 2);
    assert_takes(&play, "copy", 100, 21);
}

TEST(no_thread_passes_a_barrier_alone)
{
    PLAY(2);
    thread_id other = play_start(&play, MAIN, NULL);
    for (int step = 0; step < 10; step++) {
        play_work(&play, MAIN, "main;forces", 30);
        play_work(&play, other, "run;bonds", 20);
        play_await(&play, other, MAIN, "run;pthread_barrier_wait");
        play_work(&play, MAIN, "main;output", 30);
        play_work(&play, other, "run;tally", 5);
        play_await(&play, other, MAIN, "run;pthread_barrier_wait");
    }
    assert_takes(&play, "forces", 100, 500);
}

TEST(a_future_that_was_ready_is_needed_by_the_task_that_waited_for_another)
{
    PLAY(4);
    thread_id rates = play_start(&play, MAIN, NULL), orders = play_start(&play, MAIN, NULL);
    thread_id report = play_start(&play, MAIN, NULL);
    play_sleep_for(&play, rates, "rates", 120);
    play_work(&play, orders, "orders", 200);
    play_await(&play, report, orders, "report;pthread_join");
    play_work(&play, report, "report;join_tables", 100);
    play_join(&play, report);
    assert_takes(&play, "^orders", 100, 220);
}

/* The leader is the late one in each round, so it never waits for its helper. */
TEST(a_round_ends_before_the_serial_part)
{
    PLAY(2);
    thread_id helper = play_start(&play, MAIN, NULL);
    for (int round = 0; round < 10; round++) {
        play_work(&play, MAIN, "share;rows", 14);
        play_work(&play, MAIN, "share;border", 15);
        play_work(&play, helper, "share;rows", 22);
        play_work(&play, MAIN, "main;output", 11);
        play_await(&play, helper, MAIN, "share;pthread_cond_wait");
    }
    assert_takes(&play, "output", 100, 290);
    assert_takes(&play, "border", 100, 330);
}

/* The same picture, but the source has no line on which the leader could join. */
TEST(two_steps_on_consecutive_lines_are_one_stage)
{
    PLAY(2);
    thread_id consumer = play_start(&play, MAIN, NULL);
    for (int item = 0; item < 20; item++) {
        play_work(&play, MAIN, "main:10;unzip", 18);
        play_work(&play, MAIN, "main:11;split", 10);
        play_await(&play, consumer, MAIN, "run;pthread_cond_wait");
        play_work(&play, consumer, "run;store", 14);
    }
    play_join(&play, consumer);
    assert_takes(&play, "unzip", 100, 292);
}

/* A slice of 16 ms in which the thread passes many barriers. It runs `first` for 8 ms of it. */
static void work_in_turns(struct play *play, thread_id id, const char *first, const char *second,
                          unsigned time)
{
    struct store *store = play->store;
    uint64_t now_ns = play->now_ns[id], running_ns = (8 + time) * MILLISECOND;
    for (uint64_t i = 0; i < 8 + time; i++)
        sample_add(store, &(struct sample){
                              now_ns + (2 * i + 1) * 8 * MILLISECOND / (8 + time), MILLISECOND, id,
                              play_stack(store, i % 2 && i / 2 < time ? second : first),
                              measure_of_cpu(store), 1});
    sample_add(store, &(struct sample){now_ns, 16 * MILLISECOND - running_ns, id,
                                       play_stack(store, "team;__pthread_barrier_wait"),
                                       measure_of_wait(store, WAIT_CONDITION, "", 64), 20});
    play_span(play, id, (struct span){.length_ns = 16 * MILLISECOND, .running_ns = running_ns});
}

TEST(threads_in_quick_turns_do_their_common_steps_side_by_side)
{
    PLAY(2);
    thread_id other = play_start(&play, MAIN, NULL);
    for (int slice = 0; slice < 30; slice++) {
        work_in_turns(&play, MAIN, "team;stencil", "team;sum", 5);
        work_in_turns(&play, other, "team;stencil", "team;edge", 3);
    }
    assert_takes(&play, "stencil", 50, 360);
    assert_takes(&play, "sum", 100, 330);
    assert_takes(&play, "edge", 100, 390);
}

TEST(a_long_task_that_ends_last_is_part_of_its_pool)
{
    PLAY(2);
    thread_id first = play_start(&play, MAIN, NULL), second = play_start(&play, MAIN, NULL);
    play_work(&play, first, "worker;small", 40);
    play_work(&play, first, "worker;big", 400);
    play_work(&play, second, "worker;small", 260);
    play_join(&play, first);
    assert_takes(&play, "big", 25, 340);
    assert_takes(&play, "big", 100, 150);
}

/* Two goroutines swap threads all the time, which makes those look like a pool. */
TEST(a_goroutine_runs_in_one_thread_at_a_time)
{
    PLAY(2);
    thread_id other = play_start(&play, MAIN, NULL);
    for (int turn = 0; turn < 20; turn++) {
        play_work(&play, turn % 2 ? MAIN : other, "runtime.goexit;main.fetch", 10);
        play_work(&play, turn % 2 ? other : MAIN, "runtime.goexit;main.render", 10);
    }
    play_work(&play, MAIN, "runtime.goexit;main.publish", 100);
    assert_takes(&play, "fetch", 100, 300);
    assert_takes(&play, "fetch|render", 50, 200);
    assert_takes(&play, "publish", 100, 200);
}

/* The consumer always waits, so the recording never shows the queue full. */
TEST(a_producer_cannot_run_far_ahead)
{
    PLAY(2);
    thread_id consumer = play_start(&play, MAIN, NULL);
    for (int item = 0; item < 200; item++) {
        play_work(&play, MAIN, item < 100 ? "main;unzip" : "main;parse", 10);
        play_await(&play, consumer, MAIN, "run;pthread_cond_wait");
        play_work(&play, consumer, "run;store", 5);
    }
    play_join(&play, consumer);
    struct prediction prediction = predict(&play, "unzip", 100);
    assert_float_equal(prediction.likely, 1480, 40);
    assert_true(prediction.low < 1020 && prediction.high > 1500);
}

/* Each consumer stops just as the other wakes, which the producer did. */
TEST(consumers_that_take_turns_do_not_wake_each_other)
{
    PLAY(4);
    thread_id consumers[] = {play_start(&play, MAIN, NULL), play_start(&play, MAIN, NULL)};
    for (int item = 0; item < 60; item++) {
        play_work(&play, MAIN, "main;generate", 10);
        play_await(&play, consumers[item % 2], MAIN, "run;pthread_cond_wait");
        play_work(&play, consumers[item % 2], "run;digest", 10);
    }
    play_join(&play, consumers[1]);
    assert_takes(&play, "generate", 40, 370);
}

TEST(a_pool_hands_work_to_whoever_is_free)
{
    PLAY(2);
    thread_id first = play_start(&play, MAIN, NULL), second = play_start(&play, MAIN, NULL);
    play_work(&play, first, "worker;big", 300);
    play_work(&play, first, "worker;small", 100);
    play_work(&play, second, "worker;small", 398);
    play_join(&play, first);
    assert_takes(&play, "big", 100, 250);
    assert_takes(&play, "small", 100, 300);
}

TEST(a_lock_serialises)
{
    PLAY(4);
    play_turns_at_lock(&play, 8, 12);
    assert_takes(&play, "prepare", 100, 480);
    assert_takes(&play, "update", 50, 286);
    assert_takes(&play, "pthread_mutex_lock", 100, 400);
}

/* Four threads always queue for the lock, and yet it is held for only 12 ms in each 16. */
TEST(a_lock_that_is_slow_to_change_hands_makes_other_work_count)
{
    PLAY(4);
    struct store *store = play.store;
    for (int i = 0; i < 3; i++)
        play_start(&play, MAIN, NULL);
    for (int slice = 0; slice < 30; slice++)
        for (thread_id id = MAIN; id < thread_end(store); id++) {
            uint64_t now_ns = play.now_ns[id];
            for (uint64_t i = 0; i < 4; i++) {
                stack_id stack = play_stack(store, i ? "worker:12;insert" : "worker:10;hash");
                sample_add(store,
                           &(struct sample){now_ns + (4 * i + id) * MILLISECOND - 1, MILLISECOND,
                                            id, stack, measure_of_cpu(store), 1});
            }
            sample_add(store, &(struct sample){now_ns, 12 * MILLISECOND, id,
                                               play_stack(store, "worker:11;__pthread_mutex_lock"),
                                               measure_of_wait(store, WAIT_LOCK, "", 64), 30});
            play_span(&play, id,
                      (struct span){.length_ns = 16 * MILLISECOND, .running_ns = 4 * MILLISECOND});
        }
    struct prediction prediction = predict(&play, "hash", 100);
    assert_true(prediction.low < 370 && prediction.likely < 440);
}

/* With less to do, the main thread has done more by the time that it is kept out. */
TEST(a_holder_that_never_waits_keeps_others_out_wherever_they_are)
{
    PLAY(2);
    thread_id saver = play_start(&play, MAIN, NULL);
    for (int turn = 0; turn < 5; turn++) {
        play_sleep_for(&play, saver, "saver:10;usleep", 20);
        play_work(&play, saver, "saver:12;snapshot", 40);
        play_work(&play, MAIN, "main:20;handle", 20);
        play_block(&play, MAIN, "main:21;__pthread_mutex_lock", WAIT_LOCK, play.now_ns[saver]);
    }
    play_work(&play, MAIN, "main:20;handle", 200);
    assert_takes(&play, "handle", 50, 350);
    assert_takes(&play, "snapshot", 50, 400);
}

TEST(readers_do_not_queue_for_each_other)
{
    PLAY(4);
    thread_id readers[] = {play_start(&play, MAIN, NULL), play_start(&play, MAIN, NULL)};
    for (int turn = 0; turn < 20; turn++) {
        play_block(&play, MAIN, "main:20;__pthread_rwlock_wrlock", WAIT_LOCK,
                   play.now_ns[readers[0]]);
        play_work(&play, MAIN, "main:21;rebuild", 20);
        for (size_t i = 0; i < LENGTH(readers); i++) {
            play_block(&play, readers[i], "reader:10;__pthread_rwlock_rdlock", WAIT_LOCK,
                       play.now_ns[MAIN]);
            play_work(&play, readers[i], "reader:11;search", 5);
        }
    }
    play_join(&play, readers[0]);
    assert_takes(&play, "rebuild", 50, 300);
}

/* Four threads share two connections. */
TEST(a_semaphore_lets_several_threads_in_at_once)
{
    PLAY(4);
    thread_id threads[4];
    for (size_t i = 0; i < LENGTH(threads); i++)
        threads[i] = play_start(&play, MAIN, NULL);
    uint64_t released_ns[2] = {0, 10 * MILLISECOND};
    for (int turn = 0; turn < 80; turn++) {
        thread_id id = threads[turn % 4];
        play_block(&play, id, "serve:10;__new_sem_wait", WAIT_CONDITION, released_ns[turn % 2]);
        play_sleep_for(&play, id, "serve:11;query", 20);
        released_ns[turn % 2] = play.now_ns[id];
        play_work(&play, id, "serve:13;render", 10);
    }
    play_join(&play, threads[3]);
    assert_takes(&play, "render", 100, 810);
    assert_takes(&play, "query", 25, 615);
    assert_takes(&play, "sem_wait", 100, 600);
}

TEST(a_build_fills_each_free_slot_and_links_last)
{
    PLAY(2);
    play_build(&play);
    assert_takes(&play, "optimise", 100, 230);
    assert_takes(&play, "compile", 100, 450);
}

TEST(jobs_that_end_together_each_free_a_slot)
{
    PLAY(2);
    for (int round = 0; round < 3; round++) {
        thread_id first = play_start(&play, MAIN, "cc1");
        play_work(&play, MAIN, "main", 1);
        thread_id second = play_start(&play, MAIN, "cc1");
        play_work(&play, first, round < 2 ? "main;optimise" : "main;compile", 100);
        play_work(&play, second, "main;compile", 100);
        play_block(&play, MAIN, "main;wait4", WAIT_CHILD, play.now_ns[second]);
        play_work(&play, MAIN, "main", 1);
    }
    assert_takes(&play, "optimise", 100, 206);
}

static thread_id start_job(struct play *play, const char *command, const char *frames,
                           unsigned time)
{
    thread_id job = play_start(play, MAIN, "cc");
    process_edit(play->store, thread_at(play->store, job)->process)->arguments =
        text_intern(play->store, command);
    play_work(play, job, frames, time);
    return job;
}

static void reap(struct play *play, thread_id job)
{
    play_block(play, MAIN, "main;wait4", WAIT_CHILD, play->now_ns[job]);
    play_work(play, MAIN, "main", 1);
}

/* The last job takes the slot of the first, and also needs its file. */
TEST(a_job_waits_for_the_files_that_it_names)
{
    PLAY(2);
    thread_id table = start_job(&play, "generate -o table.c", "main;generate", 200);
    reap(&play, start_job(&play, "cc -o a.o a.c", "main;compile", 150));
    thread_id other = start_job(&play, "cc -o b.o b.c", "main;compile", 100);
    reap(&play, table);
    thread_id last = start_job(&play, "cc -o table.o table.c", "main;optimise", 200);
    reap(&play, other);
    reap(&play, last);
    assert_takes(&play, "compile", 100, 402);
}

TEST(a_stage_that_sleeps_sets_the_pace)
{
    PLAY(2);
    play_pipeline(&play);
    assert_takes(&play, "decode", 100, 800);
}

TEST(a_margin_never_passes_100_percent)
{
    PLAY(2);
    play_work(&play, MAIN, "main;most", 970);
    play_work(&play, MAIN, "main;rest", 29);
    AUTO(result_free) struct result result = {0};
    assert_success(whatif_result(play_query(&play), "most", 0, &result));
    char text[2000] = "";
    AUTO_FCLOSE FILE *stream = fmemopen(text, sizeof text, "w");
    assert_success(result_print(&result, &(struct print_options){.format = "markdown"}, stream));
    assert_non_null(strstr(text, "| 48.5% ±"));
    assert_non_null(strstr(text, "| 97.0% (89 to 100) |"));
}

/* Threads that work, sleep and wait for each other at random. */
TEST(an_edit_saves_no_more_than_it_removes_and_lies_in_its_interval)
{
    uint32_t seed = 1;
    for (int round = 0; round < 60; round++) {
        PLAY(8);
        double edited = 1;
        play_work(&play, MAIN, "main;edited", 1);
        for (int step = 0; step < 60; step++) {
            seed = seed * 1664525 + 1013904223;
            thread_id count = thread_end(play.store) - 1;
            thread_id id = 1 + (seed >> 8) % count, other = 1 + (seed >> 12) % count;
            unsigned time = 1 + (seed >> 16) % 20, choice = seed >> 29;
            if (choice == 0 && count < 6)
                id = play_start(&play, id, NULL);
            else if (choice == 1)
                play_sleep_for(&play, id, "main;nap", time);
            else if (choice <= 3)
                play_await(&play, id, other, "main;pthread_cond_wait");
            play_work(&play, id, choice % 2 ? "main;edited" : "main;kept", time);
            edited += choice % 2 ? time : 0;
        }
        for (thread_id id = MAIN + 1; id < thread_end(play.store); id++)
            play_join(&play, id);
        struct prediction half = predict(&play, "edited", 50);
        double wall = (double)run_at(play.store, 1)->wall_ns / MILLISECOND;
        assert_true(half.low <= half.likely && half.likely <= half.high);
        assert_true(half.likely <= wall + 1e-6 && half.likely >= wall - 0.55 * edited);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_other_branch_takes_over),
        cmocka_unit_test(a_join_that_never_blocked_comes_before_the_next_task),
        cmocka_unit_test(threads_share_the_cores),
        cmocka_unit_test(time_lost_to_other_programs_shrinks_with_the_work),
        cmocka_unit_test(no_thread_passes_a_barrier_alone),
        cmocka_unit_test(a_future_that_was_ready_is_needed_by_the_task_that_waited_for_another),
        cmocka_unit_test(a_round_ends_before_the_serial_part),
        cmocka_unit_test(two_steps_on_consecutive_lines_are_one_stage),
        cmocka_unit_test(threads_in_quick_turns_do_their_common_steps_side_by_side),
        cmocka_unit_test(a_long_task_that_ends_last_is_part_of_its_pool),
        cmocka_unit_test(a_goroutine_runs_in_one_thread_at_a_time),
        cmocka_unit_test(a_producer_cannot_run_far_ahead),
        cmocka_unit_test(consumers_that_take_turns_do_not_wake_each_other),
        cmocka_unit_test(a_pool_hands_work_to_whoever_is_free),
        cmocka_unit_test(a_lock_serialises),
        cmocka_unit_test(a_lock_that_is_slow_to_change_hands_makes_other_work_count),
        cmocka_unit_test(a_holder_that_never_waits_keeps_others_out_wherever_they_are),
        cmocka_unit_test(readers_do_not_queue_for_each_other),
        cmocka_unit_test(a_semaphore_lets_several_threads_in_at_once),
        cmocka_unit_test(a_build_fills_each_free_slot_and_links_last),
        cmocka_unit_test(jobs_that_end_together_each_free_a_slot),
        cmocka_unit_test(a_job_waits_for_the_files_that_it_names),
        cmocka_unit_test(a_stage_that_sleeps_sets_the_pace),
        cmocka_unit_test(a_margin_never_passes_100_percent),
        cmocka_unit_test(an_edit_saves_no_more_than_it_removes_and_lies_in_its_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
