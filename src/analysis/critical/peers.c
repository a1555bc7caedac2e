#include "analysis/critical/peers.h"

#include "base/search.h"

static int compare_ends(const void *left, const void *right)
{
    const struct held_end *a = left, *b = right;
    return a->run != b->run                 ? COMPARE(a->run, b->run)
           : a->number != b->number         ? COMPARE(a->number, b->number)
           : a->running_ns != b->running_ns ? COMPARE(b->running_ns, a->running_ns)
                                            : COMPARE(a->row, b->row);
}

void peers_open(struct peers *peers, const struct store *store)
{
    *peers = (struct peers){.store = store};
    AUTO_FREE uint64_t *running = xcalloc(process_end(store), sizeof *running);
    table_for_each (thread, thread, store)
        running[thread->process] += thread->running_ns;
    for (endpoint_id id = 1; id < endpoint_end(store); id++) {
        const struct endpoint *end = endpoint_at(store, id);
        vector_push(&peers->ends, (struct held_end){end->number, running[end->process],
                                                    process_at(store, end->process)->run, id});
    }
    vector_sort(&peers->ends, compare_ends);
}

void peers_free(struct peers *peers)
{
    vector_free(&peers->ends);
}

/* The rows of one number, as many as are worth looking at. */
struct held_ends {
    const struct held_end *items;
    size_t count;
};

static struct held_ends ends_numbered(const struct peers *peers, run_id run, uint64_t number)
{
    const struct held_end *ends = peers->ends.items;
    size_t first = PARTITION_POINT(
        i, peers->ends.count, ends[i].run < run || (ends[i].run == run && ends[i].number < number));
    size_t count = PARTITION_POINT(i, LESSER(peers->ends.count - first, MOST_PEERS),
                                   ends[first + i].run == run && ends[first + i].number == number);
    return (struct held_ends){count ? ends + first : NULL, count};
}

static void add_process(struct peer_list *list, process_id process)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->processes[i] == process)
            return;
    if (list->count < MOST_PEERS)
        list->processes[list->count++] = process;
}

/* A parent often keeps a copy of an end that it never uses, so a process is its own peer only if
 * nobody else is. */
static bool add_holders(const struct peers *peers, run_id run, uint64_t number, process_id waiter,
                        struct peer_list *list)
{
    struct held_ends holders = ends_numbered(peers, run, number);
    bool has_other = false, has_own = false;
    vector_for_each (holder, &holders) {
        process_id process = endpoint_at(peers->store, holder->row)->process;
        *(process == waiter ? &has_own : &has_other) = true;
        if (process != waiter)
            add_process(list, process);
    }
    if (has_own && !has_other)
        add_process(list, waiter);
    return has_own || has_other;
}

void peers_find(const struct peers *peers, thread_id thread, measure_id measure,
                struct peer_list *list)
{
    const struct store *store = peers->store;
    uint64_t number = measure_at(store, measure)->endpoint;
    process_id waiter = thread_at(store, thread)->process;
    run_id run = thread_run(store, thread);
    list->place = PEER_UNKNOWN;
    list->count = list->channel = 0;
    struct held_ends own = number ? ends_numbered(peers, run, number) : (struct held_ends){0};
    bool leads_in = false, leads_out = false;
    vector_for_each (held, &own) {
        const struct endpoint *end = endpoint_at(store, held->row);
        bool is_recorded = end->peer && add_holders(peers, run, end->peer, waiter, list);
        *(is_recorded ? &leads_in : &leads_out) = true;
        list->channel = end->is_set || !end->peer ? number : LESSER(number, end->peer);
        if (!end->is_set)
            break;
    }
    if (own.count)
        list->place = !leads_in ? PEER_OUTSIDE : leads_out ? PEER_EITHER : PEER_RECORDED;
}
