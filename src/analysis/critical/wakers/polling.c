/* Finds loops such as `while (!done) usleep(10000)`. Timers end all their waits, yet the loop lasts
 * as long as another thread's work. That shows when a thread which worked all the while stops
 * during the last sleep. */
#include "analysis/critical/wakers/search.h"

enum {
    FEWEST_SLEEPS = 4
};

/* The part of the loop's time that the one must sleep, and the other work. */
#define MOSTLY 0.8

struct sleep_loop {
    size_t first, last; /* among the thread's waits */
    size_t sleeps;
    uint64_t slept_ns;
};

/* When it stopped, or 0 if it did not work through the loop and stop in the last sleep. */
static uint64_t time_of_stop(const struct graph_thread *other, uint64_t start_ns,
                             const struct graph_wait *last, uint64_t tolerance_ns)
{
    size_t end = graph_burst_after(other, time_less(last->end_ns, tolerance_ns / 4));
    if (!end || (end < other->bursts.count && other->bursts.items[end].start_ns < last->end_ns))
        return 0;
    uint64_t stop = other->bursts.items[end - 1].end_ns, busy = 0;
    if (stop + tolerance_ns < last->start_ns)
        return 0;
    /* Its last few sleeps' worth is enough to tell, and bounds the search. */
    uint64_t from = GREATER(start_ns, time_less(stop, 4 * FEWEST_SLEEPS * last->waited_ns));
    for (size_t i = graph_burst_after(other, from); i < end; i++) {
        const struct graph_burst *burst = &other->bursts.items[i];
        busy += part_between(burst->running_ns + burst->runnable_ns, burst->start_ns, burst->end_ns,
                             from, stop);
    }
    return (double)busy >= MOSTLY * (double)time_less(stop, from) ? stop : 0;
}

static void judge_loop(struct waker_search *search, thread_id id, const struct sleep_loop *loop)
{
    const struct graph *graph = search->graph;
    struct graph_wait *waits = graph->threads[id].waits.items, *last = &waits[loop->last];
    uint64_t start = waits[loop->first].start_ns;
    if (loop->sleeps < FEWEST_SLEEPS ||
        (double)loop->slept_ns < MOSTLY * (double)(last->end_ns - start))
        return;
    const struct graph_run *run = graph_run_of(graph, id);
    struct waker_candidates candidates = {0};
    candidates_add_between(&candidates, &search->activity.bursts,
                           time_less(last->start_ns, run->slice_ns), last->end_ns);
    struct graph_edge edge = {EDGE_POLLING, .evidence = EDGE_INFERRED};
    vector_for_each (other, &candidates) {
        const struct graph_thread *thread = &graph->threads[*other];
        uint64_t stop = *other != id && thread->job == graph->threads[id].job
                            ? time_of_stop(thread, start, last, run->tolerance_ns)
                            : 0;
        if (stop > edge.time_ns) {
            edge.waker = *other;
            edge.time_ns = stop;
        }
    }
    for (struct graph_wait *wait = &waits[loop->first]; edge.waker && wait <= last; wait++)
        if (wait->stack == last->stack && wait->end_ns > graph->threads[edge.waker].start_ns) {
            wait->edge = edge;
            wait->edge.time_ns = LESSER(wait->end_ns, edge.time_ns);
        }
}

void find_polling(struct waker_search *search, thread_id id)
{
    const struct graph_thread *thread = &search->graph->threads[id];
    struct sleep_loop loop = {0};
    for (size_t i = 0; i < thread->waits.count; i++) {
        const struct graph_wait *wait = &thread->waits.items[i];
        const struct measure *measure = measure_at(search->graph->store, wait->measure);
        bool goes_on = loop.sleeps && wait->stack == thread->waits.items[loop.last].stack;
        if (wait->is_brief) {
            loop.slept_ns += goes_on ? wait->waited_ns : 0;
            continue;
        }
        /* The kernel does not always say what a restarted call was. */
        bool sleeps = measure->timed_out || measure->wait == WAIT_SLEEP ||
                      (goes_on && measure->wait == WAIT_OTHER);
        if (!sleeps || !goes_on) {
            judge_loop(search, id, &loop);
            loop = (struct sleep_loop){.first = i};
        }
        loop.last = i;
        loop.sleeps += sleeps;
        loop.slept_ns += wait->waited_ns;
    }
    if (loop.sleeps)
        judge_loop(search, id, &loop);
}
