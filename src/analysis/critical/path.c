/* Walks from each job's end to its start. A long wait leads to the thread that ended it. */
#include "analysis/critical/walk.h"

#include "base/clock.h"

enum {
    MOST_IDLE_HOPS = 256 /* edges followed without getting any earlier */
};

void walk_add_step(struct path_walk *walk, struct path_step step)
{
    uint64_t length = step.running_ns + step.runnable_ns + step.waited_ns;
    if (!length)
        return;
    struct critical_path *path = walk->path;
    step.stretch = (uint32_t)path->stretches.count - 1;
    vector_push(&path->steps, step);
    path->elapsed_ns += length;
    if (vector_last(&path->stretches)->evidence == EDGE_DOUBTFUL ||
        (step.wait && !step.wait->edge.waker && step.wait->edge.evidence == EDGE_DOUBTFUL))
        path->doubtful_ns += length;
}

void walk_add_wait(struct path_walk *walk, const struct graph_wait *wait, uint64_t start_ns,
                   uint64_t end_ns, uint64_t waited_ns)
{
    /* What rounding left over is not worth a step. */
    struct critical_path *path = walk->path;
    if (waited_ns < MICROSECOND && path->steps.count) {
        struct path_step *last = vector_last(&path->steps);
        *(last->waited_ns ? &last->waited_ns : &last->running_ns) += waited_ns;
        path->elapsed_ns += waited_ns;
        return;
    }
    walk_add_step(walk, (struct path_step){start_ns, end_ns, .waited_ns = waited_ns, .wait = wait,
                                           .thread = wait ? wait->thread : walk->thread});
}

void walk_move_to(struct path_walk *walk, struct graph_edge edge)
{
    struct critical_path *path = walk->path;
    if (path->stretches.count)
        vector_last(&path->stretches)->start_ns = walk->time_ns;
    vector_push(&path->stretches, (struct path_stretch){walk->time_ns, walk->time_ns, edge.waker,
                                                        edge.kind, edge.evidence, walk->thread});
    walk->thread = edge.waker;
}

static void pass_long_wait(struct path_walk *walk, const struct graph_wait *wait, bool may_leave)
{
    const struct graph_edge *edge = &wait->edge;
    /* Threads take a lock in any order. One that seldom waits for it is only delayed. */
    if (edge->kind == EDGE_LOCK && walk->lock_shares[wait->thread] < SLIGHT_WAITING) {
        walk_share_interval(walk, wait->start_ns, true);
        return;
    }
    bool leaves = edge->waker && may_leave;
    uint64_t start =
        leaves ? GREATER(LESSER(edge->time_ns, walk->time_ns), wait->start_ns) : wait->start_ns;
    walk_add_wait(walk, wait, start, walk->time_ns, walk->time_ns - start);
    walk->time_ns = start;
    if (leaves)
        walk_move_to(walk, *edge);
}

/* Nothing is known of the thread from that time to the walk's. */
static void pass_gap(struct path_walk *walk, uint64_t start_ns)
{
    const struct store *store = walk->graph->store;
    if (!run_at(store, thread_run(store, walk->thread))->paused_ns)
        walk_add_wait(walk, NULL, start_ns, walk->time_ns, walk->time_ns - start_ns);
    walk->time_ns = start_ns;
}

static void step_back(struct path_walk *walk, const struct graph_job *job, bool may_leave)
{
    const struct graph_thread *thread = &walk->graph->threads[walk->thread];
    uint64_t time = walk->time_ns;
    if (time <= thread->start_ns) {
        bool leaves = thread->birth.waker && may_leave;
        pass_gap(walk, leaves ? LESSER(thread->birth.time_ns, time) : job->start_ns);
        if (leaves)
            walk_move_to(walk, thread->birth);
        return;
    }
    size_t burst = graph_burst_after(thread, time - 1), wait = graph_wait_after(thread, time - 1);
    if (burst < thread->bursts.count && thread->bursts.items[burst].start_ns < time) {
        walk_share_interval(walk, thread->bursts.items[burst].start_ns, false);
    } else if (wait < thread->waits.count && thread->waits.items[wait].start_ns < time) {
        pass_long_wait(walk, &thread->waits.items[wait], may_leave);
    } else {
        uint64_t known = burst ? thread->bursts.items[burst - 1].end_ns : thread->start_ns;
        pass_gap(walk, wait ? GREATER(known, thread->waits.items[wait - 1].end_ns) : known);
    }
}

static void walk_job(struct path_walk *walk, const struct graph_job *job)
{
    if (!job->last)
        return;
    struct critical_path *path = walk->path;
    walk->thread = job->last;
    walk->time_ns = job->end_ns;
    vector_push(&path->stretches,
                (struct path_stretch){job->end_ns, job->end_ns, .thread = job->last});
    for (unsigned idle_hops = 0; walk->time_ns > job->start_ns;) {
        uint64_t before = walk->time_ns;
        step_back(walk, job, idle_hops < MOST_IDLE_HOPS);
        idle_hops = walk->time_ns < before ? 0 : idle_hops + 1;
    }
    vector_last(&path->stretches)->start_ns = job->start_ns;
}

#define reverse(vector)                                                                            \
    for (size_t low = 0, high = (vector)->count; low + 1 < high; low++, high--) {                  \
        __typeof__(*(vector)->items) item = (vector)->items[low];                                  \
        (vector)->items[low] = (vector)->items[high - 1];                                          \
        (vector)->items[high - 1] = item;                                                          \
    }

void critical_path_find(struct critical_path *path, const struct graph *graph)
{
    *path = (struct critical_path){0};
    struct path_walk walk = {graph, .path = path};
    walk_open(&walk);
    for (size_t job = graph->jobs.count; job--;)
        walk_job(&walk, &graph->jobs.items[job]);
    walk_close(&walk);
    reverse(&path->steps);
    reverse(&path->stretches);
    vector_for_each (step, &path->steps)
        step->stretch = (uint32_t)path->stretches.count - 1 - step->stretch;
}

void critical_path_free(struct critical_path *path)
{
    vector_free(&path->steps);
    vector_free(&path->stretches);
}
