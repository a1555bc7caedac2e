#include "analysis/critical/wakers/activity.h"

#include "base/search.h"

enum {
    MOST_SCANNED = 96,
    MOST_ADDED = 16,
};

static int compare_moments(const void *left, const void *right)
{
    const struct thread_moment *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->thread, b->thread);
}

static int compare_uses(const void *left, const void *right)
{
    const struct tid_use *a = left, *b = right;
    return a->run_and_tid != b->run_and_tid ? COMPARE(a->run_and_tid, b->run_and_tid)
           : a->start_ns != b->start_ns     ? COMPARE(a->start_ns, b->start_ns)
                                            : COMPARE(a->thread, b->thread);
}

/* Other threads are killed as a process ends, so its main thread stands for it unless that had left
 * before. */
static void find_last_threads(struct thread_activity *activity)
{
    const struct graph *graph = activity->graph;
    const struct store *store = graph->store;
    AUTO_FREE uint64_t *latest = xcalloc(process_end(store), sizeof *latest);
    for (thread_id id = 1; id < graph->thread_count; id++) {
        const struct thread *row = thread_at(store, id);
        uint64_t end = graph->threads[id].end_ns;
        if (end && thread_is_main(store, row))
            end += 4 * graph->runs[thread_run(store, id)].tolerance_ns;
        if (end > latest[row->process]) {
            latest[row->process] = end;
            activity->last_thread_of[row->process] = id;
        }
    }
    for (process_id id = 1; id < process_end(store); id++) {
        thread_id last = activity->last_thread_of[id];
        if (last)
            vector_push(&activity->child_ends_of[process_at(store, id)->parent],
                        (struct thread_moment){graph->threads[last].end_ns, last});
    }
    for (process_id id = 1; id < process_end(store); id++)
        vector_sort(&activity->child_ends_of[id], compare_moments);
}

void activity_open(struct thread_activity *activity, const struct graph *graph)
{
    const struct store *store = graph->store;
    *activity = (struct thread_activity){
        .graph = graph,
        .bursts_of = xcalloc(process_end(store), sizeof(struct thread_moments)),
        .child_ends_of = xcalloc(process_end(store), sizeof(struct thread_moments)),
        .last_thread_of = xcalloc(process_end(store), sizeof(thread_id)),
    };
    for (thread_id id = 1; id < graph->thread_count; id++) {
        const struct graph_thread *thread = &graph->threads[id];
        vector_for_each (burst, &thread->bursts)
            vector_push(&activity->bursts, (struct thread_moment){burst->start_ns, id});
        uint64_t key = map_key_pair(thread_run(store, id), thread_at(store, id)->tid);
        vector_push(&activity->tids, (struct tid_use){key, thread->start_ns, id});
    }
    vector_sort(&activity->bursts, compare_moments);
    vector_sort(&activity->tids, compare_uses);
    vector_for_each (moment, &activity->bursts)
        vector_push(&activity->bursts_of[thread_at(store, moment->thread)->process], *moment);
    find_last_threads(activity);
}

void activity_free(struct thread_activity *activity)
{
    for (process_id id = 0; id < process_end(activity->graph->store); id++) {
        vector_free(&activity->bursts_of[id]);
        vector_free(&activity->child_ends_of[id]);
    }
    free(activity->bursts_of);
    free(activity->child_ends_of);
    free(activity->last_thread_of);
    vector_free(&activity->bursts);
    vector_free(&activity->tids);
}

void candidates_add(struct waker_candidates *candidates, thread_id thread)
{
    for (size_t i = 0; i < candidates->count; i++)
        if (candidates->items[i] == thread)
            return;
    if (thread && candidates->count < MOST_CANDIDATES)
        candidates->items[candidates->count++] = thread;
}

void candidates_add_between(struct waker_candidates *candidates,
                            const struct thread_moments *moments, uint64_t from_ns, uint64_t to_ns)
{
    size_t end = PARTITION_POINT(i, moments->count, moments->items[i].time_ns <= to_ns);
    size_t most = candidates->count + MOST_ADDED;
    for (size_t i = end; i-- > end - LESSER(end, MOST_SCANNED) && candidates->count < most;) {
        candidates_add(candidates, moments->items[i].thread);
        if (moments->items[i].time_ns < from_ns)
            break;
    }
}

thread_id activity_thread(const struct thread_activity *activity, thread_id near, uint32_t tid,
                          uint64_t time_ns)
{
    const struct tid_use *uses = activity->tids.items;
    uint64_t key = map_key_pair(thread_run(activity->graph->store, near), tid);
    size_t after = PARTITION_POINT(i, tid ? activity->tids.count : 0,
                                   uses[i].run_and_tid < key ||
                                       (uses[i].run_and_tid == key && uses[i].start_ns <= time_ns));
    return after && uses[after - 1].run_and_tid == key ? uses[after - 1].thread : 0;
}
