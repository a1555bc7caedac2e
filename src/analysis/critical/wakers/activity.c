#include "analysis/critical/wakers/activity.h"

#include "analysis/critical/building.h"
#include "base/clock.h"
#include "base/search.h"

enum {
    MOST_SCANNED = 96,
    MOST_ADDED = 16,
};

#define LONGEST_DYING (50 * MILLISECOND)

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

static uint64_t running_since(const struct graph_thread *thread, uint64_t time_ns)
{
    uint64_t running = 0;
    for (size_t i = graph_burst_after(thread, time_ns); i < thread->bursts.count; i++) {
        const struct graph_burst *burst = &thread->bursts.items[i];
        running +=
            part_between(burst->running_ns, burst->start_ns, burst->end_ns, time_ns, UINT64_MAX);
    }
    return running;
}

/* Whether its life ends with a sleep that had time left. Only a recorder that names the creators of
 * threads says which sleeps ran out. */
static bool was_cut_short(const struct graph *graph, thread_id id, thread_id other)
{
    const struct graph_thread *thread = &graph->threads[id];
    size_t end = thread->waits.count;
    while (end && thread->waits.items[end - 1].is_brief)
        end--;
    if (!end || !thread_at(graph->store, other)->creator)
        return false;
    const struct graph_wait *wait = &thread->waits.items[end - 1];
    const struct measure *measure = measure_at(graph->store, wait->measure);
    return measure->wait == WAIT_SLEEP && !measure->timed_out &&
           strcmp(text_at(graph->store, measure->object), "timerfd") != 0 &&
           running_since(thread, wait->end_ns) < graph_run_of(graph, id)->tolerance_ns;
}

struct process_ending {
    thread_id main, latest;
    thread_id busiest; /* of the other threads, towards the main one's end */
    uint64_t busiest_ns;
};

/* A process that exits kills its other threads, which may wait long for a core to die on. So it
 * ends with its main thread, unless that had left before or was itself killed in a sleep. */
static thread_id last_thread(const struct graph *graph, const struct process_ending *ending)
{
    const struct graph_thread *main = &graph->threads[ending->main];
    const struct graph_thread *latest = &graph->threads[ending->latest];
    if (!ending->main || latest->end_ns > main->end_ns + LONGEST_DYING ||
        running_since(latest, main->end_ns) > 4 * graph_run_of(graph, ending->main)->tolerance_ns)
        return ending->latest;
    return ending->busiest && was_cut_short(graph, ending->main, ending->busiest) ? ending->busiest
                                                                                  : ending->main;
}

static void find_last_threads(struct thread_activity *activity)
{
    const struct graph *graph = activity->graph;
    const struct store *store = graph->store;
    AUTO_FREE struct process_ending *endings = xcalloc(process_end(store), sizeof *endings);
    for (thread_id id = 1; id < graph->thread_count; id++) {
        const struct thread *row = thread_at(store, id);
        struct process_ending *ending = &endings[row->process];
        if (graph->threads[id].end_ns > graph->threads[ending->latest].end_ns)
            ending->latest = id;
        if (graph->threads[id].end_ns && thread_is_main(store, row))
            ending->main = id;
    }
    for (thread_id id = 1; id < graph->thread_count; id++) {
        struct process_ending *ending = &endings[thread_at(store, id)->process];
        uint64_t since = time_less(graph->threads[ending->main].end_ns, LONGEST_DYING);
        uint64_t running = id == ending->main ? 0 : running_since(&graph->threads[id], since);
        if (running > ending->busiest_ns) {
            ending->busiest = id;
            ending->busiest_ns = running;
        }
    }
    for (process_id id = 1; id < process_end(store); id++)
        activity->last_thread_of[id] = last_thread(graph, &endings[id]);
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
