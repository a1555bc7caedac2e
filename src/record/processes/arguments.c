/* The source reads the arguments after each exec. A process that has ended by then still shows them
 * in any sample that copied its whole stack. A forked one has its parent's, until it gives itself a
 * title as the workers of servers do. */
#include "record/processes/collectors.h"

#include "base/clock.h"
#include "process/events/arguments.h"

enum {
    MOST_SEARCHES = 3
};

#define TITLE_DELAY (50 * MILLISECOND)

struct argued_process {
    process_id row;
    uint64_t program; /* numbers the exec that it, or the process it was forked from, last made */
    uint64_t read_at; /* when to look for a title, or 0 */
    unsigned searches;
    bool is_forked;
};

struct argument_collector {
    struct collector_host *host;
    struct map processes; /* by pid */
    struct VECTOR(uint32_t) untitled;
    struct VECTOR(struct argued_process) heirs; /* forked before their arguments were known */
    uint64_t programs;
};

static struct error *open_arguments(struct collector_host *host, const void *options, void **state)
{
    (void)options;
    *state = xmemdup(&(struct argument_collector){.host = host}, sizeof(struct argument_collector));
    return NULL;
}

static struct argued_process *begin(struct argument_collector *collector, uint32_t pid,
                                    process_id row)
{
    struct map_entry *entry = map_insert(&collector->processes, pid);
    free(entry->pointer);
    struct argued_process process = {row, .program = ++collector->programs};
    return entry->pointer = xmemdup(&process, sizeof process);
}

static void set_arguments(struct argument_collector *collector, struct argued_process *process,
                          const void *words, size_t size)
{
    struct store *store = collector->host->store;
    text_id arguments = text_intern_bytes(store, words, size);
    process_edit(store, process->row)->arguments = arguments;
    size_t kept = 0;
    vector_for_each (heir, &collector->heirs)
        if (heir->program != process->program || process->is_forked)
            collector->heirs.items[kept++] = *heir;
        else if (!process_at(store, heir->row)->arguments)
            process_edit(store, heir->row)->arguments = arguments;
    collector->heirs.count = kept;
}

static void take_fork(struct argument_collector *collector, const struct event *event,
                      process_id row)
{
    struct store *store = collector->host->store;
    const struct argued_process *parent =
        map_pointer(&collector->processes, event->fork.parent_pid);
    struct argued_process *child = begin(collector, event->pid, row);
    child->is_forked = true;
    child->read_at = event->time + TITLE_DELAY;
    vector_push(&collector->untitled, event->pid);
    if (!parent)
        return;
    child->program = parent->program;
    process_edit(store, row)->arguments = process_at(store, parent->row)->arguments;
    if (!process_at(store, row)->arguments)
        vector_push(&collector->heirs, *child);
}

static void take_exec(struct argument_collector *collector, uint32_t pid, process_id row)
{
    begin(collector, pid, row);
    process_edit(collector->host->store, row)->arguments = 0;
    vector_for_each (heir, &collector->heirs)
        heir->program = heir->row == row ? 0 : heir->program;
}

static void search_sample(struct argument_collector *collector, struct argued_process *process,
                          const struct thread_state *state)
{
    struct memory_copy words;
    if (!process_at(collector->host->store, process->row)->arguments && state->stacks[0].size &&
        process->searches++ < MOST_SEARCHES &&
        arguments_find_in_stack(&state->stacks[0], state->registers.machine == MACHINE_I386 ? 4 : 8,
                                &words))
        set_arguments(collector, process, words.bytes, words.size);
}

static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    struct argument_collector *collector = state;
    if (event->type == EVENT_SWITCH || event->pid != event->tid)
        return;
    process_id row = thread_at(collector->host->store, place->thread)->process;
    struct argued_process *process = map_pointer(&collector->processes, event->pid);
    if (event->type == EVENT_FORK) {
        take_fork(collector, event, row);
    } else if (event->type == EVENT_EXEC) {
        take_exec(collector, event->pid, row);
    } else if (event->type == EVENT_FOUND) {
        begin(collector, event->pid, row);
        arguments_push(collector->host->queue, event->pid);
    } else if (process && event->type == EVENT_SAMPLE) {
        search_sample(collector, process, &event->sample.state);
    } else if (process && event_has_arguments(event)) {
        set_arguments(collector, process, event->custom.data, event->custom.size);
    }
}

static void read_titles(void *state)
{
    struct argument_collector *collector = state;
    size_t kept = 0;
    uint64_t now = clock_now();
    vector_for_each (pid, &collector->untitled) {
        const struct argued_process *process = map_pointer(&collector->processes, *pid);
        if (!process || !process->read_at ||
            process_at(collector->host->store, process->row)->end_ns)
            continue;
        if (process->read_at > now)
            collector->untitled.items[kept++] = *pid;
        else
            arguments_push(collector->host->queue, *pid);
    }
    collector->untitled.count = kept;
}

static void forget_ended(void *state, bool last)
{
    struct argument_collector *collector = state;
    AUTO(vector_free) struct VECTOR(uint64_t) ended = {0};
    map_for_each (entry, &collector->processes) {
        const struct argued_process *process = entry->pointer;
        if (last || process_at(collector->host->store, process->row)->end_ns)
            vector_push(&ended, entry->key);
    }
    vector_for_each (pid, &ended) {
        free(map_pointer(&collector->processes, *pid));
        map_remove(&collector->processes, *pid);
    }
    collector->heirs.count = 0;
}

static void close_arguments(void *state)
{
    struct argument_collector *collector = state;
    forget_ended(collector, true);
    map_free(&collector->processes);
    vector_free(&collector->untitled);
    vector_free(&collector->heirs);
    free(collector);
}

const struct collector collector_arguments = {
    .open = open_arguments,
    .tick = read_titles,
    .event = take_event,
    .flush = forget_ended,
    .close = close_arguments,
};
