#include "record/tasks.h"

#include "base/clock.h"

#define KEPT_AFTER_END SECOND

static void release_process(struct tasks *tasks, struct live_process *process)
{
    if (--process->references)
        return;
    if (map_pointer(&tasks->processes, process->space.pid) == process)
        map_remove(&tasks->processes, process->space.pid);
    address_space_free(&process->space);
    free(process);
}

static void release_thread(struct tasks *tasks, struct live_thread *thread)
{
    release_process(tasks, thread->process);
    sched_history_free(&thread->history);
    account_free(&thread->account);
    free(thread);
}

void tasks_free(struct tasks *tasks)
{
    map_for_each (entry, &tasks->threads)
        release_thread(tasks, entry->pointer);
    map_for_each (entry, &tasks->processes) {
        address_space_free(&((struct live_process *)entry->pointer)->space);
        free(entry->pointer);
    }
    map_free(&tasks->threads);
    map_free(&tasks->processes);
    vector_free(&tasks->balance.shortfalls);
    scaling_free(&tasks->scaling);
}

static struct live_process *new_process(struct tasks *tasks, uint32_t pid, uint64_t time)
{
    struct live_process *process = map_pointer(&tasks->processes, pid);
    if (process && !process->references) {
        process->references = 1;
        release_process(tasks, process);
    }
    process = map_insert(&tasks->processes, pid)->pointer = xcalloc(1, sizeof *process);
    process->space.pid = pid;
    tasks->processes_seen++;
    process->row = process_add(tasks->charger->store,
                               &(struct process){.run = tasks->run, .pid = pid, .start_ns = time});
    return process;
}

struct live_process *tasks_process(struct tasks *tasks, uint32_t pid, uint64_t time)
{
    struct live_process *process = map_pointer(&tasks->processes, pid);
    return process ? process : new_process(tasks, pid, time);
}

static struct live_thread *new_thread(struct tasks *tasks, struct live_process *process,
                                      uint32_t tid, uint64_t time)
{
    struct store *store = tasks->charger->store;
    process->references++;
    struct live_thread *thread = map_pointer(&tasks->threads, tid);
    if (thread) {
        tasks_end_thread(tasks, thread, time);
        release_thread(tasks, thread);
    }
    if (!process->living++ && process_at(store, process->row)->end_ns)
        process_edit(store, process->row)->end_ns = 0;
    thread = map_insert(&tasks->threads, tid)->pointer = xcalloc(1, sizeof *thread);
    thread->tid = tid;
    thread->process = process;
    thread->history.since = time;
    thread->history.thread =
        thread_add(store, &(struct thread){.process = process->row, .tid = tid, .start_ns = time});
    return thread;
}

struct live_thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time)
{
    struct live_thread *thread = map_pointer(&tasks->threads, tid);
    if (thread && thread->process->space.pid == pid)
        return thread;
    return new_thread(tasks, tasks_process(tasks, pid, time), tid, time);
}

struct live_thread *tasks_fork(struct tasks *tasks, const struct event *event, uint64_t time)
{
    struct store *store = tasks->charger->store;
    const struct live_thread *creator = map_pointer(&tasks->threads, event->fork.parent_tid);
    text_id name = creator ? thread_at(store, creator->history.thread)->name : 0;
    const struct live_process *parent = map_pointer(&tasks->processes, event->fork.parent_pid);
    bool is_process = event->pid == event->tid && event->pid != event->fork.parent_pid;
    struct live_process *process =
        is_process ? new_process(tasks, event->pid, time) : tasks_process(tasks, event->pid, time);
    if (is_process && parent) {
        address_space_copy(&process->space, &parent->space);
        process_edit(store, process->row)->parent = parent->row;
        process_edit(store, process->row)->name = process_at(store, parent->row)->name;
    }
    struct live_thread *thread = new_thread(tasks, process, event->tid, time);
    thread_edit(store, thread->history.thread)->name = name;
    thread_edit(store, thread->history.thread)->creator = event->fork.parent_tid;
    thread->history.state = SCHED_STATE_RUNNABLE;
    thread->account.has_reading = !tasks->charger->paused;
    thread->account.read_at = time;
    tasks->balance.covered_ns += event->fork.covered_ns;
    return thread;
}

/* Whichever thread calls exec goes on under the id of the process. */
struct live_thread *tasks_exec(struct tasks *tasks, const struct event *event, uint64_t time)
{
    struct live_thread *thread = tasks_thread(tasks, event->pid, event->pid, time);
    struct live_process *process = thread->process;
    if (thread->has_ended)
        thread = new_thread(tasks, process, event->pid, time);
    for (struct map_entry *entry = NULL;
         process->living > 1 && (entry = map_next(&tasks->threads, entry));) {
        struct live_thread *other = entry->pointer;
        if (other->process == process && other != thread)
            tasks_end_thread(tasks, other, time);
    }
    address_space_free(&process->space);
    if (thread->history.state == SCHED_STATE_UNKNOWN)
        thread->history.state = SCHED_STATE_RUNNING;
    tasks_name(tasks, thread, event->name);
    struct store *store = tasks->charger->store;
    process_edit(store, process->row)->name = thread_at(store, thread->history.thread)->name;
    return thread;
}

void tasks_name(struct tasks *tasks, struct live_thread *thread, const char *name)
{
    struct store *store = tasks->charger->store;
    text_id text = text_intern(store, name);
    thread_edit(store, thread->history.thread)->name = text;
    if (!process_at(store, thread->process->row)->name)
        process_edit(store, thread->process->row)->name = text;
}

void tasks_find_again(struct tasks *tasks, struct live_thread *thread, const char *name,
                      uint64_t time)
{
    struct store *store = tasks->charger->store;
    text_id before = thread_at(store, thread->history.thread)->name;
    tasks_name(tasks, thread, name);
    text_id now = thread_at(store, thread->history.thread)->name;
    if (before && before != now && thread->tid == thread->process->space.pid)
        process_edit(store, thread->process->row)->name = now;
    if (tasks->charger->sees_switches)
        sched_history_lose_track(&thread->history, tasks->charger, time);
}

static void save_totals(struct store *store, const struct sched_history *history)
{
    const struct thread *saved = thread_at(store, history->thread);
    if (saved->running_ns + saved->runnable_ns + saved->blocked_ns ==
        history->running_ns + history->runnable_ns + history->blocked_ns)
        return;
    struct thread *row = thread_edit(store, history->thread);
    row->running_ns = history->running_ns;
    row->runnable_ns = history->runnable_ns;
    row->blocked_ns = history->blocked_ns;
}

static void close_thread(struct tasks *tasks, struct live_thread *thread, uint64_t time)
{
    account_close(&thread->account, tasks->charger, thread->history.thread);
    sched_history_close(&thread->history, tasks->charger, time);
    save_totals(tasks->charger->store, &thread->history);
}

void tasks_end_thread(struct tasks *tasks, struct live_thread *thread, uint64_t time)
{
    if (thread->has_ended)
        return;
    struct store *store = tasks->charger->store;
    time = GREATER(time, GREATER(thread->history.since, 1));
    close_thread(tasks, thread, time);
    thread->has_ended = true;
    thread_edit(store, thread->history.thread)->end_ns = time;
    if (!--thread->process->living)
        process_edit(store, thread->process->row)->end_ns = time;
    balance_add_thread(&tasks->balance, thread->history.thread, thread->history.running_ns,
                       &thread->account);
}

void tasks_charge_stops(struct tasks *tasks, uint64_t time, bool all)
{
    scaling_charge(&tasks->scaling, tasks->charger, time, all);
    /* All running time was taken for charged when it was handed in. */
    vector_for_each (rest, &tasks->scaling.unsampled) {
        tasks->balance.charged_ns -= rest->ns;
        vector_push(&tasks->balance.shortfalls, (struct shortfall){rest->thread, rest->ns});
    }
    tasks->scaling.unsampled.count = 0;
}

void tasks_checkpoint(struct tasks *tasks, uint64_t time)
{
    AUTO(vector_free) struct VECTOR(struct live_thread *) forgotten = {0};
    size_t turns = tasks->threads.count / THREADS_A_CHECKPOINT + 1,
           turn = tasks->next_checkpoint++ % turns;
    map_for_each (entry, &tasks->threads) {
        struct live_thread *thread = entry->pointer;
        if (thread->has_ended) {
            if (time >
                thread_at(tasks->charger->store, thread->history.thread)->end_ns + KEPT_AFTER_END)
                vector_push(&forgotten, thread);
        } else if (thread->history.thread % turns == turn) {
            account_checkpoint(&thread->account, tasks->charger, thread->history.thread, time);
            sched_history_checkpoint(&thread->history, tasks->charger, time);
            save_totals(tasks->charger->store, &thread->history);
        }
    }
    vector_for_each (thread, &forgotten) {
        map_remove(&tasks->threads, (*thread)->tid);
        release_thread(tasks, *thread);
    }
}

void tasks_prune(struct tasks *tasks, uint64_t monotonic)
{
    map_for_each (entry, &tasks->processes) {
        struct live_process *process = entry->pointer;
        if (process->living)
            address_space_prune(&process->space, monotonic);
    }
}

void tasks_close(struct tasks *tasks, uint64_t time)
{
    map_for_each (entry, &tasks->threads)
        if (!((struct live_thread *)entry->pointer)->has_ended)
            close_thread(tasks, entry->pointer, time);
}

void tasks_end(struct tasks *tasks, uint64_t time)
{
    map_for_each (entry, &tasks->threads)
        tasks_end_thread(tasks, entry->pointer, time);
}

static void keep_process(const struct live_process *process, struct live_rows *live)
{
    live_rows_add(live, &process_schema, process->row);
    range_map_for_each (const struct mapping, mapping, &process->space.mappings)
        live_rows_add(live, &module_schema, mapping->module->row);
}

static void keep_thread(const struct live_thread *thread, struct live_rows *live)
{
    live_rows_add(live, &thread_schema, thread->history.thread);
    live_rows_add(live, &stack_schema, thread->history.wait_stack);
    live_rows_add(live, &measure_schema, thread->history.wait_measure);
    vector_for_each (sample, &thread->account.kernel_samples)
        live_rows_add(live, &stack_schema, sample->stack);
    vector_for_each (interval, &thread->history.unsettled) {
        live_rows_add(live, &stack_schema, interval->stack);
        live_rows_add(live, &measure_schema, interval->measure);
    }
}

void tasks_keep_rows(const struct tasks *tasks, struct live_rows *live)
{
    map_for_each (entry, &tasks->processes)
        keep_process(entry->pointer, live);
    map_for_each (entry, &tasks->threads) {
        const struct live_thread *thread = entry->pointer;
        keep_thread(thread, live);
        /* Another process has taken its pid. */
        if (map_pointer(&tasks->processes, thread->process->space.pid) != thread->process)
            keep_process(thread->process, live);
    }
    scaling_keep_rows(&tasks->scaling, live);
}
