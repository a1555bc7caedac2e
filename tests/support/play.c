#include "support/play.h"

#include <string.h>

void play_free(struct play *play)
{
    query_close(&play->query);
    store_free(play->store);
}

thread_id play_start(struct play *play, thread_id creator, const char *name)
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

struct play play_on(uint32_t cores)
{
    struct play play = {.store = store_new()};
    run_add(play.store, &(struct run){.source = text_intern(play.store, "perf"),
                                      .frequency = 1000,
                                      .cores = cores,
                                      .has_exit_status = true,
                                      .has_times = true,
                                      .has_waits = true,
                                      .finished = true});
    play_start(&play, 0, "app");
    return play;
}

stack_id play_stack(struct store *store, const char *frames)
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

void play_span(struct play *play, thread_id id, struct span span)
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

void play_work_among(struct play *play, thread_id id, const char *frames, unsigned time,
                     unsigned crowding)
{
    for (uint64_t i = 0; i < time; i++)
        sample_add(play->store,
                   &(struct sample){play->now_ns[id] + (2 * i + 1) * crowding * MILLISECOND / 2,
                                    MILLISECOND, id, play_stack(play->store, frames),
                                    measure_of_cpu(play->store), 1});
    uint64_t running_ns = time * MILLISECOND;
    play_span(play, id,
              (struct span){.length_ns = crowding * running_ns,
                            .running_ns = running_ns,
                            .runnable_ns = (crowding - 1) * running_ns});
}

void play_work(struct play *play, thread_id id, const char *frames, unsigned time)
{
    play_work_among(play, id, frames, time, 1);
}

void play_block(struct play *play, thread_id id, const char *frames, enum wait_kind kind,
                uint64_t until_ns)
{
    if (until_ns <= play->now_ns[id])
        return;
    uint64_t length_ns = until_ns - play->now_ns[id];
    measure_id measure = measure_of_wait(play->store, kind, "", kind == WAIT_LOCK ? 64 : 0);
    sample_add(play->store, &(struct sample){play->now_ns[id], length_ns, id,
                                             play_stack(play->store, frames), measure, 1});
    play_span(play, id, (struct span){.length_ns = length_ns});
}

void play_sleep_for(struct play *play, thread_id id, const char *frames, unsigned time)
{
    play_block(play, id, frames, WAIT_SLEEP, play->now_ns[id] + time * MILLISECOND);
}

void play_await(struct play *play, thread_id id, thread_id other, const char *frames)
{
    play_block(play, id, frames, WAIT_CONDITION, play->now_ns[other]);
}

void play_join(struct play *play, thread_id other)
{
    play_await(play, MAIN, other, "main;pthread_join");
}

const struct query *play_query(struct play *play)
{
    if (!play->query.store) {
        play_work(play, MAIN, "main", 1);
        assert_success(profile_adopt(&play->profile, play->store));
        assert_success(query_open(&play->query, &play->profile, NULL));
    }
    return &play->query;
}

void play_build(struct play *play)
{
    thread_id slow = play_start(play, MAIN, "cc1plus");
    play_work(play, slow, "main;optimise", 400);
    for (int file = 0; file < 5; file++) {
        thread_id quick = play_start(play, MAIN, "cc1");
        play_work(play, quick, "main;compile", 60);
        play_block(play, MAIN, "main;wait4", WAIT_CHILD, play->now_ns[quick]);
        play_work(play, MAIN, "main", 1);
    }
    play_block(play, MAIN, "main;wait4", WAIT_CHILD, play->now_ns[slow]);
    play_work(play, MAIN, "main", 1);
    thread_id linker = play_start(play, MAIN, "ld");
    play_work(play, linker, "main;link", 50);
    play_block(play, MAIN, "main;wait4", WAIT_CHILD, play->now_ns[linker]);
}

void play_pipeline(struct play *play)
{
    thread_id consumer = play_start(play, MAIN, NULL);
    for (int item = 0; item < 40; item++) {
        play_work(play, MAIN, "main;decode", 14);
        play_await(play, consumer, MAIN, "run;pthread_cond_wait");
        play_await(play, MAIN, consumer, "main;pthread_cond_wait");
        play_work(play, consumer, "run", 1);
        play_sleep_for(play, consumer, "run;store;__libc_sleep", 19);
    }
    play_join(play, consumer);
}

void play_turns_at_lock(struct play *play, unsigned prepare_ms, unsigned update_ms)
{
    thread_id threads[] = {play_start(play, MAIN, NULL), play_start(play, MAIN, NULL)};
    uint64_t released_ns = 0;
    for (int turn = 0; turn < 40; turn++) {
        thread_id id = threads[turn % 2];
        play_work(play, id, "worker:10;prepare", prepare_ms);
        play_block(play, id, "worker:11;pthread_mutex_lock", WAIT_LOCK, released_ns);
        play_work(play, id, "worker:12;update", update_ms);
        released_ns = play->now_ns[id];
    }
    play_join(play, threads[1]);
}
