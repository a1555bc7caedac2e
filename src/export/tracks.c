#include "export/tracks.h"

#include "base/buffer.h"
#include "store/profile/commands.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"

enum {
    FIRST_SPARE_ID = 1 << 22, /* the kernel's ids lie below it */
    CALLERS_SHOWN = 24,
};

/* Until the tree is built, a sample's `node` holds its stack. */
static void add_samples(struct thread_track *by_thread, const struct query *query,
                        const struct query_metric *metric, bool as_waits,
                        struct stack_histogram *histogram)
{
    struct amount amount;
    table_for_each (sample, sample, query->store) {
        if (!query_weigh(query, metric, sample, &amount))
            continue;
        struct thread_track *track = &by_thread[sample->thread];
        vector_push(as_waits ? &track->waits : &track->samples,
                    (struct track_sample){track->origin_ns + sample->time_ns, amount.weight,
                                          sample->stack, sample->measure});
        track->weight += as_waits ? 0 : amount.weight;
        histogram_add(histogram, query->store, sample->stack, amount);
    }
}

static void add_mark(struct thread_track *track, struct track_marks *marks, struct track_mark mark)
{
    mark.start_ns += track->origin_ns;
    vector_push(marks, mark);
}

static void add_marks(struct thread_track *by_thread, const struct query *query)
{
    table_for_each (task, marked_task, query->store)
        if (query_kept_length(query, task->thread, task->start_ns, GREATER(task->length_ns, 1)))
            add_mark(&by_thread[task->thread], &by_thread[task->thread].tasks,
                     (struct track_mark){task->start_ns, task->length_ns, task->name, task->depth});
    table_for_each (frame, marked_frame, query->store)
        if (query_kept_length(query, frame->thread, frame->start_ns, GREATER(frame->length_ns, 1)))
            add_mark(&by_thread[frame->thread], &by_thread[frame->thread].frames,
                     (struct track_mark){frame->start_ns, frame->length_ns, frame->name, 0});
}

static int samples_by_time(const void *one, const void *other)
{
    const struct track_sample *a = one, *b = other;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->node, b->node);
}

static int marks_by_time(const void *one, const void *other)
{
    const struct track_mark *a = one, *b = other;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->depth, b->depth);
}

static void order_samples(const struct thread_tracks *tracks, struct track_samples *samples)
{
    vector_for_each (timed, samples)
        timed->node = tracks->tree.node_of_stack[timed->node];
    vector_sort(samples, samples_by_time);
}

static uint32_t unique_id(struct map *owners, uint32_t id, row_id row)
{
    struct map_entry *owner = map_insert(owners, id);
    owner->value = owner->value ? owner->value : row;
    return id && id < FIRST_SPARE_ID && owner->value == row ? id : FIRST_SPARE_ID + row;
}

static void keep_tracks(struct thread_tracks *tracks, struct thread_track *by_thread)
{
    AUTO(map_free) struct map pids = {0}, tids = {0};
    for (thread_id id = 1; id < thread_end(tracks->store); id++) {
        struct thread_track *track = &by_thread[id];
        if (!track->samples.count && !track->waits.count && !track->tasks.count &&
            !track->frames.count)
            continue;
        track->pid = unique_id(&pids, track->process->pid, track->thread->process);
        track->tid = unique_id(&tids, track->thread->tid, id);
        order_samples(tracks, &track->samples);
        order_samples(tracks, &track->waits);
        vector_sort(&track->tasks, marks_by_time);
        vector_sort(&track->frames, marks_by_time);
        vector_push(&tracks->all, *track);
    }
}

void tracks_build(struct thread_tracks *tracks, const struct query *query,
                  const struct query_metric *metric, frame_key *key)
{
    const struct store *store = query->store;
    *tracks = (struct thread_tracks){.store = store, .has_times = true};
    for (run_id id = 1; id < run_end(store); id++) {
        uint64_t started = run_at(store, id)->started_unix_ns;
        if (!query_keeps_run(query, id))
            continue;
        tracks->has_times &= run_at(store, id)->has_times;
        if (started && (!tracks->start_unix_ns || started < tracks->start_unix_ns))
            tracks->start_unix_ns = started;
    }
    AUTO_FREE struct thread_track *by_thread = xcalloc(thread_end(store), sizeof *by_thread);
    for (thread_id id = 1; id < thread_end(store); id++) {
        const struct process *process = process_at(store, thread_at(store, id)->process);
        uint64_t started = run_at(store, process->run)->started_unix_ns;
        by_thread[id] =
            (struct thread_track){thread_at(store, id), process,
                                  .origin_ns = started - LESSER(started, tracks->start_unix_ns)};
    }
    AUTO(histogram_free) struct stack_histogram histogram = {0};
    struct query_metric wait;
    add_samples(by_thread, query, metric, false, &histogram);
    if (query_find_metric(query, METRIC_WAIT, &wait))
        add_samples(by_thread, query, &wait, true, &histogram);
    add_marks(by_thread, query);
    call_tree_build(&tracks->tree, query, &histogram, key, NULL);
    keep_tracks(tracks, by_thread);
}

void tracks_free(struct thread_tracks *tracks)
{
    vector_for_each (track, &tracks->all) {
        vector_free(&track->samples);
        vector_free(&track->waits);
        vector_free(&track->tasks);
        vector_free(&track->frames);
    }
    vector_free(&tracks->all);
    call_tree_free(&tracks->tree);
}

const char *tracks_title(const struct thread_tracks *tracks)
{
    text_id command = run_at(tracks->store, 1)->command;
    return command ? text_at(tracks->store, command) : "profile";
}

char *track_process_title(const struct thread_tracks *tracks, const struct thread_track *track)
{
    const struct run *run = run_at(tracks->store, track->process->run);
    const char *name =
        track->process->name ? process_label(tracks->store, track->thread->process) : "process";
    return run->has_rank                ? xformat("%s, rank %u", name, run->rank)
           : run_end(tracks->store) > 2 ? xformat("%s, run %u", name, track->process->run)
                                        : xstrdup(name);
}

const char *track_thread_title(const struct thread_tracks *tracks, const struct thread_track *track)
{
    return track->thread->name ? text_at(tracks->store, track->thread->name) : "thread";
}

char *wait_title(const struct store *store, measure_id id)
{
    const struct measure *measure = measure_at(store, id);
    return xformat("%s%s%s", wait_kind_name(measure->wait), measure->object ? " on " : "",
                   text_at(store, measure->object));
}

void tracks_path(const struct thread_tracks *tracks, uint32_t node, struct node_path *path)
{
    const struct call_node *nodes = tracks->tree.nodes.items;
    size_t depth = 1;
    for (uint32_t at = nodes[node].parent; at; at = nodes[at].parent)
        depth++;
    vector_reserve(path, depth);
    for (path->count = depth; depth--; node = nodes[node].parent)
        path->items[depth] = node;
}

const char *tracks_node_name(const struct thread_tracks *tracks, uint32_t node)
{
    return node ? function_name(tracks->store, call_tree_frame(&tracks->tree, node)->function)
                : MARKER_HIDDEN;
}

char *tracks_node_callers(const struct thread_tracks *tracks, uint32_t node)
{
    struct buffer text = {0};
    buffer_append_text(&text, tracks_node_name(tracks, node));
    for (int shown = 1; (node = tracks->tree.nodes.items[node].parent); shown++) {
        buffer_printf(&text, " < %s",
                      shown < CALLERS_SHOWN ? tracks_node_name(tracks, node) : "...");
        if (shown == CALLERS_SHOWN)
            break;
    }
    return buffer_take_text(&text);
}
