/* Predictions for made-up runs, whose true answers can be worked out by hand. Times are in
 * milliseconds. */
#include "support/unit.h"

#include "analysis/causes/explain.h"
#include "analysis/whatif/whatif.h"
#include "base/clock.h"
#include "store/tables/waits/span.h"

#include <math.h>

enum {
    MAIN = 1,
    MOST_THREADS = 32,
};

struct play {
    struct profile profile;
    struct query query;
    struct store *store;
    uint64_t now_ns[MOST_THREADS];
};

static void play_free(struct play *play)
{
    query_close(&play->query);
    store_free(play->store);
}

/* A thread's id is also its tid. With a name it is the first of a new process. */
static thread_id start(struct play *play, thread_id creator, const char *name)
{
    struct store *store = play->store;
    thread_id id = thread_end(store);
    process_id process = thread_at(store, creator)->process;
    uint64_t now_ns = play->now_ns[id] = play->now_ns[creator];
    if (name)
        process = process_add(
            store, &(struct process){1, process, id, text_intern(store, name), .start_ns = now_ns});
    return thread_add(
        store,
        &(struct thread){.process = process, .tid = id, .start_ns = now_ns, .creator = creator});
}

static struct play play_on(uint32_t cores)
{
    struct play play = {.store = store_new()};
    run_add(play.store, &(struct run){.source = text_intern(play.store, "perf"),
                                      .frequency = 1000,
                                      .cores = cores,
                                      .has_exit_status = true,
                                      .has_times = true,
                                      .has_waits = true,
                                      .finished = true});
    start(&play, 0, "app");
    return play;
}

/* "worker:12;update" is a call of update() at line 12 of worker(). Names that begin with
 * two underscores are the C library's. */
static stack_id stack_of(struct store *store, const char *frames)
{
    AUTO_FREE char *text = xstrdup(frames);
    stack_id stack = 0;
    for (char *rest = text, *frame; (frame = strsep(&rest, ";"));) {
        const char *file = strncmp(frame, "__", 2) ? "/app" : "/usr/lib/libc.so.6";
        module_id module = module_intern(store, &(struct module){.path = text_intern(store, file)});
        struct function function = {text_intern(store, strsep(&frame, ":")), module,
                                    .file = text_intern(store, "app.c")};
        struct site site = {function_intern(store, &function), function.file,
                            .line = frame ? (uint32_t)strtoul(frame, NULL, 10) : 1};
        stack = stack_push(
            store, stack,
            location_intern(store, &(struct location){.site = site_intern(store, &site)}));
    }
    return stack;
}

static void pass(struct play *play, thread_id id, struct span span)
{
    span.start_ns = play->now_ns[id];
    span.thread = id;
    span_add(play->store, &span);
    struct thread *thread = thread_edit(play->store, id);
    thread->running_ns += span.running_ns;
    thread->runnable_ns += span.runnable_ns;
    thread->blocked_ns += span.length_ns - span.running_ns - span.runnable_ns;
    thread->end_ns = play->now_ns[id] += span.length_ns;
    struct process *process = process_edit(play->store, thread->process);
    process->end_ns = GREATER(process->end_ns, thread->end_ns);
    run_edit(play->store, 1)->wall_ns = GREATER(run_at(play->store, 1)->wall_ns, thread->end_ns);
}

/* It gets a core for one part in `crowding` of the time. */
static void work_among(struct play *play, thread_id id, const char *frames, unsigned time,
                       unsigned crowding)
{
    for (uint64_t i = 0; i < time; i++)
        sample_add(play->store,
                   &(struct sample){play->now_ns[id] + (2 * i + 1) * crowding * MILLISECOND / 2,
                                    MILLISECOND, id, stack_of(play->store, frames),
                                    measure_of_cpu(play->store), 1});
    uint64_t running_ns = time * MILLISECOND;
    pass(play, id,
         (struct span){.length_ns = crowding * running_ns,
                       .running_ns = running_ns,
                       .runnable_ns = (crowding - 1) * running_ns});
}

static void work(struct play *play, thread_id id, const char *frames, unsigned time)
{
    work_among(play, id, frames, time, 1);
}

static void block(struct play *play, thread_id id, const char *frames, enum wait_kind kind,
                  uint64_t until_ns)
{
    if (until_ns <= play->now_ns[id])
        return;
    uint64_t length_ns = until_ns - play->now_ns[id];
    measure_id measure = measure_of_wait(play->store, kind, "", kind == WAIT_LOCK ? 64 : 0);
    sample_add(play->store, &(struct sample){play->now_ns[id], length_ns, id,
                                             stack_of(play->store, frames), measure, 1});
    pass(play, id, (struct span){.length_ns = length_ns});
}

static void sleep_for(struct play *play, thread_id id, const char *frames, unsigned time)
{
    block(play, id, frames, WAIT_SLEEP, play->now_ns[id] + time * MILLISECOND);
}

static void await(struct play *play, thread_id id, thread_id other, const char *frames)
{
    block(play, id, frames, WAIT_CONDITION, play->now_ns[other]);
}

static void join(struct play *play, thread_id other)
{
    await(play, MAIN, other, "main;pthread_join");
}

static const struct query *query_of(struct play *play)
{
    if (!play->query.store) {
        work(play, MAIN, "main", 1);
        assert_success(profile_adopt(&play->profile, play->store));
        assert_success(query_open(&play->query, &play->profile, NULL));
    }
    return &play->query;
}

struct prediction {
    double likely, low, high;
};

static struct prediction predict(struct play *play, const char *regex, double percent)
{
    AUTO(result_free) struct result result = {0};
    assert_success(whatif_result(query_of(play), regex, percent, &result));
    const struct cell *cells = result_cell(&result, result.rows.items, 0);
    return (struct prediction){cells[1].number / MILLISECOND, cells[2].number / MILLISECOND,
                               cells[3].number / MILLISECOND};
}

#define assert_takes(play, regex, percent, time)                                                   \
    assert_float_equal(predict(play, regex, percent).likely, time, 0.03 * (time) + 2)

#define PLAY(cores) AUTO(play_free) struct play play = play_on(cores)

TEST(the_other_branch_takes_over)
{
    PLAY(2);
    thread_id slow = start(&play, MAIN, NULL), quick = start(&play, MAIN, NULL);
    work(&play, slow, "slow", 400);
    work(&play, quick, "quick", 300);
    join(&play, slow);
    work(&play, MAIN, "main;merge", 100);
    assert_takes(&play, "^slow", 10, 460);
    assert_takes(&play, "^slow", 100, 400);
    assert_takes(&play, "^quick", 100, 500);
    assert_takes(&play, "slow|quick", 50, 300);
}

TEST(a_join_that_never_blocked_comes_before_the_next_task)
{
    PLAY(2);
    work(&play, start(&play, MAIN, NULL), "right", 200);
    work(&play, MAIN, "main;left", 320);
    work(&play, MAIN, "main;merge", 100);
    assert_takes(&play, "left", 100, 300);
}

TEST(threads_share_the_cores)
{
    PLAY(2);
    static const char *const names[] = {"north", "south", "east", "west"};
    for (size_t i = 0; i < LENGTH(names); i++)
        work_among(&play, start(&play, MAIN, NULL), names[i], 200, 2);
    join(&play, MAIN + 1);
    assert_takes(&play, "west", 100, 300);
    assert_takes(&play, "west|east|south", 100, 200);
}

TEST(time_lost_to_other_programs_shrinks_with_the_work)
{
    PLAY(1);
    work_among(&play, MAIN, "main;copy", 190, 2);
    work_among(&play, MAIN, "main;sum", 10, 2);
    assert_takes(&play, "copy", 100, 21);
}

static double share_blamed_on_the_machine(uint32_t stopped_ppm)
{
    PLAY(2);
    run_edit(play.store, 1)->stopped_ppm = stopped_ppm;
    work_among(&play, MAIN, "main;solve", 500, 2);
    measure_id measure = measure_of_wait(play.store, WAIT_RUNNABLE, "", 0);
    sample_add(play.store, &(struct sample){0, 500 * MILLISECOND, MAIN,
                                            stack_of(play.store, "main;solve"), measure, 1});
    AUTO(explanation_free) struct explanation explanation = {0};
    explain_profile(query_of(&play), &explanation);
    vector_for_each (finding, &explanation.findings)
        if (finding->cause == CAUSE_RUNNABLE)
            return finding->share;
    return 0;
}

TEST(the_machine_is_not_blamed_for_dwells_own_stops)
{
    assert_float_equal(share_blamed_on_the_machine(0), 0.5, 0.01);
    assert_float_equal(share_blamed_on_the_machine(400000), 0.3, 0.01);
    assert_float_equal(share_blamed_on_the_machine(1000000), 0, 0.01);
}

TEST(no_thread_passes_a_barrier_alone)
{
    PLAY(2);
    thread_id other = start(&play, MAIN, NULL);
    for (int step = 0; step < 10; step++) {
        work(&play, MAIN, "main;forces", 30);
        work(&play, other, "run;bonds", 20);
        await(&play, other, MAIN, "run;pthread_barrier_wait");
        work(&play, MAIN, "main;output", 30);
        work(&play, other, "run;tally", 5);
        await(&play, other, MAIN, "run;pthread_barrier_wait");
    }
    assert_takes(&play, "forces", 100, 500);
}

TEST(a_future_that_was_ready_is_needed_by_the_task_that_waited_for_another)
{
    PLAY(4);
    thread_id rates = start(&play, MAIN, NULL), orders = start(&play, MAIN, NULL);
    thread_id report = start(&play, MAIN, NULL);
    sleep_for(&play, rates, "rates", 120);
    work(&play, orders, "orders", 200);
    await(&play, report, orders, "report;pthread_join");
    work(&play, report, "report;join_tables", 100);
    join(&play, report);
    assert_takes(&play, "^orders", 100, 220);
}

/* The leader is the late one in each round, so it never waits for its helper. */
TEST(a_round_ends_before_the_serial_part)
{
    PLAY(2);
    thread_id helper = start(&play, MAIN, NULL);
    for (int round = 0; round < 10; round++) {
        work(&play, MAIN, "share;rows", 14);
        work(&play, MAIN, "share;border", 15);
        work(&play, helper, "share;rows", 22);
        work(&play, MAIN, "main;output", 11);
        await(&play, helper, MAIN, "share;pthread_cond_wait");
    }
    assert_takes(&play, "output", 100, 290);
    assert_takes(&play, "border", 100, 330);
}

/* The same picture, but the source has no line on which the leader could join. */
TEST(two_steps_on_consecutive_lines_are_one_stage)
{
    PLAY(2);
    thread_id consumer = start(&play, MAIN, NULL);
    for (int item = 0; item < 20; item++) {
        work(&play, MAIN, "main:10;unzip", 18);
        work(&play, MAIN, "main:11;split", 10);
        await(&play, consumer, MAIN, "run;pthread_cond_wait");
        work(&play, consumer, "run;store", 14);
    }
    join(&play, consumer);
    assert_takes(&play, "unzip", 100, 292);
}

/* A slice of 16 ms in which the thread passes many barriers. It runs `first` for 8 ms of it. */
static void work_in_turns(struct play *play, thread_id id, const char *first, const char *second,
                          unsigned time)
{
    struct store *store = play->store;
    uint64_t now_ns = play->now_ns[id], running_ns = (8 + time) * MILLISECOND;
    for (uint64_t i = 0; i < 8 + time; i++)
        sample_add(store, &(struct sample){now_ns + (2 * i + 1) * 8 * MILLISECOND / (8 + time),
                                           MILLISECOND, id,
                                           stack_of(store, i % 2 && i / 2 < time ? second : first),
                                           measure_of_cpu(store), 1});
    sample_add(store, &(struct sample){now_ns, 16 * MILLISECOND - running_ns, id,
                                       stack_of(store, "team;__pthread_barrier_wait"),
                                       measure_of_wait(store, WAIT_CONDITION, "", 64), 20});
    pass(play, id, (struct span){.length_ns = 16 * MILLISECOND, .running_ns = running_ns});
}

TEST(threads_in_quick_turns_do_their_common_steps_side_by_side)
{
    PLAY(2);
    thread_id other = start(&play, MAIN, NULL);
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
    thread_id first = start(&play, MAIN, NULL), second = start(&play, MAIN, NULL);
    work(&play, first, "worker;small", 40);
    work(&play, first, "worker;big", 400);
    work(&play, second, "worker;small", 260);
    join(&play, first);
    assert_takes(&play, "big", 25, 340);
    assert_takes(&play, "big", 100, 150);
}

/* Two goroutines swap threads all the time, which makes those look like a pool. */
TEST(a_goroutine_runs_in_one_thread_at_a_time)
{
    PLAY(2);
    thread_id other = start(&play, MAIN, NULL);
    for (int turn = 0; turn < 20; turn++) {
        work(&play, turn % 2 ? MAIN : other, "runtime.goexit;main.fetch", 10);
        work(&play, turn % 2 ? other : MAIN, "runtime.goexit;main.render", 10);
    }
    work(&play, MAIN, "runtime.goexit;main.publish", 100);
    assert_takes(&play, "fetch", 100, 300);
    assert_takes(&play, "fetch|render", 50, 200);
    assert_takes(&play, "publish", 100, 200);
}

/* The consumer always waits, so the recording never shows the queue full. */
TEST(a_producer_cannot_run_far_ahead)
{
    PLAY(2);
    thread_id consumer = start(&play, MAIN, NULL);
    for (int item = 0; item < 200; item++) {
        work(&play, MAIN, item < 100 ? "main;unzip" : "main;parse", 10);
        await(&play, consumer, MAIN, "run;pthread_cond_wait");
        work(&play, consumer, "run;store", 5);
    }
    join(&play, consumer);
    struct prediction prediction = predict(&play, "unzip", 100);
    assert_float_equal(prediction.likely, 1480, 40);
    assert_true(prediction.low < 1020 && prediction.high > 1500);
}

/* Each consumer stops just as the other wakes, which the producer did. */
TEST(consumers_that_take_turns_do_not_wake_each_other)
{
    PLAY(4);
    thread_id consumers[] = {start(&play, MAIN, NULL), start(&play, MAIN, NULL)};
    for (int item = 0; item < 60; item++) {
        work(&play, MAIN, "main;generate", 10);
        await(&play, consumers[item % 2], MAIN, "run;pthread_cond_wait");
        work(&play, consumers[item % 2], "run;digest", 10);
    }
    join(&play, consumers[1]);
    assert_takes(&play, "generate", 40, 370);
}

TEST(a_pool_hands_work_to_whoever_is_free)
{
    PLAY(2);
    thread_id first = start(&play, MAIN, NULL), second = start(&play, MAIN, NULL);
    work(&play, first, "worker;big", 300);
    work(&play, first, "worker;small", 100);
    work(&play, second, "worker;small", 398);
    join(&play, first);
    assert_takes(&play, "big", 100, 250);
    assert_takes(&play, "small", 100, 300);
}

TEST(a_lock_serialises)
{
    PLAY(4);
    thread_id threads[] = {start(&play, MAIN, NULL), start(&play, MAIN, NULL)};
    uint64_t released_ns = 0;
    for (int turn = 0; turn < 40; turn++) {
        thread_id id = threads[turn % 2];
        work(&play, id, "worker:10;prepare", 8);
        block(&play, id, "worker:11;pthread_mutex_lock", WAIT_LOCK, released_ns);
        work(&play, id, "worker:12;update", 12);
        released_ns = play.now_ns[id];
    }
    join(&play, threads[1]);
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
        start(&play, MAIN, NULL);
    for (int slice = 0; slice < 30; slice++)
        for (thread_id id = MAIN; id < thread_end(store); id++) {
            uint64_t now_ns = play.now_ns[id];
            for (uint64_t i = 0; i < 4; i++) {
                stack_id stack = stack_of(store, i ? "worker:12;insert" : "worker:10;hash");
                sample_add(store,
                           &(struct sample){now_ns + (4 * i + id) * MILLISECOND - 1, MILLISECOND,
                                            id, stack, measure_of_cpu(store), 1});
            }
            sample_add(store, &(struct sample){now_ns, 12 * MILLISECOND, id,
                                               stack_of(store, "worker:11;__pthread_mutex_lock"),
                                               measure_of_wait(store, WAIT_LOCK, "", 64), 30});
            pass(&play, id,
                 (struct span){.length_ns = 16 * MILLISECOND, .running_ns = 4 * MILLISECOND});
        }
    struct prediction prediction = predict(&play, "hash", 100);
    assert_true(prediction.low < 370 && prediction.likely < 440);
}

/* With less to do, the main thread has done more by the time that it is kept out. */
TEST(a_holder_that_never_waits_keeps_others_out_wherever_they_are)
{
    PLAY(2);
    thread_id saver = start(&play, MAIN, NULL);
    for (int turn = 0; turn < 5; turn++) {
        sleep_for(&play, saver, "saver:10;usleep", 20);
        work(&play, saver, "saver:12;snapshot", 40);
        work(&play, MAIN, "main:20;handle", 20);
        block(&play, MAIN, "main:21;__pthread_mutex_lock", WAIT_LOCK, play.now_ns[saver]);
    }
    work(&play, MAIN, "main:20;handle", 200);
    assert_takes(&play, "handle", 50, 350);
    assert_takes(&play, "snapshot", 50, 400);
}

TEST(readers_do_not_queue_for_each_other)
{
    PLAY(4);
    thread_id readers[] = {start(&play, MAIN, NULL), start(&play, MAIN, NULL)};
    for (int turn = 0; turn < 20; turn++) {
        block(&play, MAIN, "main:20;__pthread_rwlock_wrlock", WAIT_LOCK, play.now_ns[readers[0]]);
        work(&play, MAIN, "main:21;rebuild", 20);
        for (size_t i = 0; i < LENGTH(readers); i++) {
            block(&play, readers[i], "reader:10;__pthread_rwlock_rdlock", WAIT_LOCK,
                  play.now_ns[MAIN]);
            work(&play, readers[i], "reader:11;search", 5);
        }
    }
    join(&play, readers[0]);
    assert_takes(&play, "rebuild", 50, 300);
}

/* Four threads share two connections. */
TEST(a_semaphore_lets_several_threads_in_at_once)
{
    PLAY(4);
    thread_id threads[4];
    for (size_t i = 0; i < LENGTH(threads); i++)
        threads[i] = start(&play, MAIN, NULL);
    uint64_t released_ns[2] = {0, 10 * MILLISECOND};
    for (int turn = 0; turn < 80; turn++) {
        thread_id id = threads[turn % 4];
        block(&play, id, "serve:10;__new_sem_wait", WAIT_CONDITION, released_ns[turn % 2]);
        sleep_for(&play, id, "serve:11;query", 20);
        released_ns[turn % 2] = play.now_ns[id];
        work(&play, id, "serve:13;render", 10);
    }
    join(&play, threads[3]);
    assert_takes(&play, "render", 100, 810);
    assert_takes(&play, "query", 25, 615);
    assert_takes(&play, "sem_wait", 100, 600);
}

/* One slow file beside five quick ones, two at a time, and then a link. */
static void build(struct play *play)
{
    thread_id slow = start(play, MAIN, "cc1plus");
    work(play, slow, "main;optimise", 400);
    for (int file = 0; file < 5; file++) {
        thread_id quick = start(play, MAIN, "cc1");
        work(play, quick, "main;compile", 60);
        block(play, MAIN, "main;wait4", WAIT_CHILD, play->now_ns[quick]);
        work(play, MAIN, "main", 1);
    }
    block(play, MAIN, "main;wait4", WAIT_CHILD, play->now_ns[slow]);
    work(play, MAIN, "main", 1);
    thread_id linker = start(play, MAIN, "ld");
    work(play, linker, "main;link", 50);
    block(play, MAIN, "main;wait4", WAIT_CHILD, play->now_ns[linker]);
}

TEST(a_build_fills_each_free_slot_and_links_last)
{
    PLAY(2);
    build(&play);
    assert_takes(&play, "optimise", 100, 230);
    assert_takes(&play, "compile", 100, 450);
}

TEST(jobs_that_end_together_each_free_a_slot)
{
    PLAY(2);
    for (int round = 0; round < 3; round++) {
        thread_id first = start(&play, MAIN, "cc1");
        work(&play, MAIN, "main", 1);
        thread_id second = start(&play, MAIN, "cc1");
        work(&play, first, round < 2 ? "main;optimise" : "main;compile", 100);
        work(&play, second, "main;compile", 100);
        block(&play, MAIN, "main;wait4", WAIT_CHILD, play.now_ns[second]);
        work(&play, MAIN, "main", 1);
    }
    assert_takes(&play, "optimise", 100, 206);
}

static thread_id start_job(struct play *play, const char *command, const char *frames,
                           unsigned time)
{
    thread_id job = start(play, MAIN, "cc");
    process_edit(play->store, thread_at(play->store, job)->process)->arguments =
        text_intern(play->store, command);
    work(play, job, frames, time);
    return job;
}

static void reap(struct play *play, thread_id job)
{
    block(play, MAIN, "main;wait4", WAIT_CHILD, play->now_ns[job]);
    work(play, MAIN, "main", 1);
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

TEST(the_verdict_on_a_build_names_the_step)
{
    PLAY(2);
    build(&play);
    AUTO(explanation_free) struct explanation explanation = {0};
    explain_profile(query_of(&play), &explanation);
    assert_string_equal(
        explanation.pace,
        "cc1plus sets the pace: the run waits for it for 88% of the time (400 ms).");
}

TEST(a_stage_that_sleeps_comes_before_one_that_has_all_the_cpu_time)
{
    PLAY(2);
    thread_id consumer = start(&play, MAIN, NULL);
    for (int item = 0; item < 40; item++) {
        work(&play, MAIN, "main;decode", 14);
        await(&play, consumer, MAIN, "run;pthread_cond_wait");
        await(&play, MAIN, consumer, "main;pthread_cond_wait");
        work(&play, consumer, "run", 1);
        sleep_for(&play, consumer, "run;store;__libc_sleep", 19);
    }
    join(&play, consumer);
    assert_takes(&play, "decode", 100, 800);
    AUTO(explanation_free) struct explanation explanation = {0};
    explain_profile(query_of(&play), &explanation);
    const struct finding *first = explanation.findings.items;
    assert_string_equal(first->name, "store");
    assert_int_equal(first->cure, CURE_OVERLAP_WAIT);
    assert_true(first->share > 0.9 && first->gain > 0.28 && first->gain < 0.4);
}

static const struct finding *first_cure(struct play *play, struct explanation *explanation)
{
    explain_profile(query_of(play), explanation);
    assert_true(explanation->findings.count > 0);
    return explanation->findings.items;
}

TEST(uneven_shares_are_to_be_balanced)
{
    PLAY(2);
    thread_id heavy = start(&play, MAIN, NULL), light = start(&play, MAIN, NULL);
    work(&play, heavy, "worker;rows", 600);
    work(&play, light, "worker;rows", 200);
    join(&play, heavy);
    AUTO(explanation_free) struct explanation explanation = {0};
    const struct finding *finding = first_cure(&play, &explanation);
    assert_int_equal(finding->cure, CURE_BALANCE);
    assert_true(finding->saves.low < 1.0 / 3 && finding->saves.high > 1.0 / 3);
    assert_float_equal(finding->saves.likely, 1.0 / 3, 0.05);
}

TEST(work_under_a_busy_lock_is_to_be_moved_out)
{
    PLAY(2);
    thread_id threads[] = {start(&play, MAIN, NULL), start(&play, MAIN, NULL)};
    uint64_t released_ns = 0;
    for (int turn = 0; turn < 40; turn++) {
        thread_id id = threads[turn % 2];
        work(&play, id, "worker:10;prepare", 1);
        block(&play, id, "worker:11;pthread_mutex_lock", WAIT_LOCK, released_ns);
        work(&play, id, "worker:12;update", 19);
        released_ns = play.now_ns[id];
    }
    join(&play, threads[1]);
    AUTO(explanation_free) struct explanation explanation = {0};
    const struct finding *finding = first_cure(&play, &explanation);
    assert_string_equal(finding->name, "update");
    assert_int_equal(finding->cure, CURE_SHORTEN_LOCK);
    assert_float_equal(finding->saves.likely, 1 - 400.0 / 760, 0.08);
}

TEST(a_serial_phase_is_to_be_parallelised)
{
    PLAY(4);
    work(&play, MAIN, "main;load", 400);
    for (int i = 0; i < 4; i++)
        work(&play, start(&play, MAIN, NULL), "worker;rows", 100);
    join(&play, MAIN + 1);
    AUTO(explanation_free) struct explanation explanation = {0};
    const struct finding *finding = first_cure(&play, &explanation);
    assert_string_equal(finding->name, "load");
    assert_int_equal(finding->cure, CURE_PARALLELISE);
    assert_float_equal(finding->saves.likely, 0.57, 0.06);
}

/* Threads that work, sleep and wait for each other at random. */
TEST(an_edit_saves_no_more_than_it_removes_and_lies_in_its_interval)
{
    uint32_t seed = 1;
    for (int round = 0; round < 60; round++) {
        PLAY(8);
        double edited = 1;
        work(&play, MAIN, "main;edited", 1);
        for (int step = 0; step < 60; step++) {
            seed = seed * 1664525 + 1013904223;
            thread_id count = thread_end(play.store) - 1;
            thread_id id = 1 + (seed >> 8) % count, other = 1 + (seed >> 12) % count;
            unsigned time = 1 + (seed >> 16) % 20, choice = seed >> 29;
            if (choice == 0 && count < 6)
                id = start(&play, id, NULL);
            else if (choice == 1)
                sleep_for(&play, id, "main;nap", time);
            else if (choice <= 3)
                await(&play, id, other, "main;pthread_cond_wait");
            work(&play, id, choice % 2 ? "main;edited" : "main;kept", time);
            edited += choice % 2 ? time : 0;
        }
        for (thread_id id = MAIN + 1; id < thread_end(play.store); id++)
            join(&play, id);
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
        cmocka_unit_test(the_machine_is_not_blamed_for_dwells_own_stops),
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
        cmocka_unit_test(the_verdict_on_a_build_names_the_step),
        cmocka_unit_test(a_stage_that_sleeps_comes_before_one_that_has_all_the_cpu_time),
        cmocka_unit_test(uneven_shares_are_to_be_balanced),
        cmocka_unit_test(work_under_a_busy_lock_is_to_be_moved_out),
        cmocka_unit_test(a_serial_phase_is_to_be_parallelised),
        cmocka_unit_test(an_edit_saves_no_more_than_it_removes_and_lies_in_its_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
