#include "import/perf/programs.h"

/* A process or a thread. */
struct task {
    row_id row; /* 0 until it has a sample */
    text_id name;
    uint64_t start_ns;
    struct address_space space;
};

static void task_free(struct task *task)
{
    if (task)
        address_space_free(&task->space);
    free(task);
}

static void free_tasks(struct map *tasks)
{
    map_for_each (entry, tasks)
        task_free(entry->pointer);
    map_free(tasks);
}

void perf_programs_free(struct perf_programs *programs)
{
    free_tasks(&programs->processes);
    free_tasks(&programs->threads);
}

static struct task *task_of(struct map *tasks, uint32_t id)
{
    struct map_entry *entry = map_insert(tasks, id);
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct task));
    return entry->pointer;
}

/* Ids are used again, so whatever had this one is forgotten. */
static void start_task(struct map *tasks, uint32_t id, uint32_t parent_id, uint64_t time)
{
    struct task *task = xcalloc(1, sizeof *task);
    const struct task *parent = task_of(tasks, parent_id);
    *task = (struct task){.name = parent->name, .start_ns = time};
    address_space_copy(&task->space, &parent->space);
    struct map_entry *entry = map_insert(tasks, id);
    task_free(entry->pointer);
    entry->pointer = task;
}

static void name_task(struct perf_programs *programs, const struct event *event)
{
    struct store *store = programs->store;
    struct task *thread = task_of(&programs->threads, event->tid);
    struct task *process = task_of(&programs->processes, event->pid);
    thread->name = text_intern(store, event->name);
    if (thread->row)
        thread_edit(store, thread->row)->name = thread->name;
    if (event->type == EVENT_EXEC)
        address_space_free(&process->space);
    if (event->type == EVENT_EXEC || event->pid == event->tid)
        process->name = thread->name;
    if (process->row)
        process_edit(store, process->row)->name = process->name;
}

void perf_programs_follow(struct perf_programs *programs, const struct event *event, uint64_t time)
{
    if (event->type == EVENT_FORK) {
        start_task(&programs->threads, event->tid, event->fork.parent_tid, time);
        if (event->pid == event->tid && event->pid != event->fork.parent_pid)
            start_task(&programs->processes, event->pid, event->fork.parent_pid, time);
    } else if (event->type == EVENT_EXIT) {
        /* The task is kept, as samples of its last moments come after this. */
        thread_id row = task_of(&programs->threads, event->tid)->row;
        if (row)
            thread_edit(programs->store, row)->end_ns = time;
    } else {
        name_task(programs, event);
    }
}

struct address_space *perf_programs_space(struct perf_programs *programs, uint32_t pid)
{
    return &task_of(&programs->processes, pid)->space;
}

thread_id perf_programs_thread(struct perf_programs *programs, uint32_t pid, uint32_t tid)
{
    struct store *store = programs->store;
    struct task *thread = task_of(&programs->threads, tid);
    if (thread->row)
        return thread->row;
    struct task *process = task_of(&programs->processes, pid);
    if (!tid && !thread->name)
        thread->name = process->name = text_intern(store, "swapper");
    if (!process->row)
        process->row = process_add(store, &(struct process){.run = programs->run,
                                                            .pid = pid,
                                                            .name = process->name,
                                                            .start_ns = process->start_ns});
    return thread->row = thread_add(store, &(struct thread){.process = process->row,
                                                            .tid = tid,
                                                            .name = thread->name,
                                                            .start_ns = thread->start_ns});
}
