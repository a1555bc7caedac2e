#include "export/lanes.h"

#include "base/buffer.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"

enum {
    FIRST_SPARE_ID = 1 << 22, /* the kernel's ids lie below it */
    CALLERS_SHOWN = 24,
};

/* Until the tree is built, a moment's node is its stack. */
static void add_moments(struct lane *by_thread, const struct query *query,
                        const struct query_metric *metric, bool as_waits, struct tally *tally)
{
    struct amount amount;
    table_for_each (sample, sample, query->store) {
        if (!query_weigh(query, metric, sample, &amount))
            continue;
        struct lane *lane = &by_thread[sample->thread];
        vector_push(as_waits ? &lane->waits : &lane->samples,
                    (struct moment){lane->origin_ns + sample->time_ns, amount.weight, sample->stack,
                                    sample->measure});
        lane->weight += as_waits ? 0 : amount.weight;
        tally_add(tally, query->store, sample->stack, amount);
    }
}

static void add_stretch(struct lane *lane, struct stretches *stretches, struct stretch stretch)
{
    stretch.start_ns += lane->origin_ns;
    vector_push(stretches, stretch);
}

static void add_marks(struct lane *by_thread, const struct query *query)
{
    table_for_each (task, marked_task, query->store)
        if (query_kept_length(query, task->thread, task->start_ns, GREATER(task->length_ns, 1)))
            add_stretch(&by_thread[task->thread], &by_thread[task->thread].tasks,
                        (struct stretch){task->start_ns, task->length_ns, task->name, task->depth});
    table_for_each (frame, marked_frame, query->store)
        if (query_kept_length(query, frame->thread, frame->start_ns, GREATER(frame->length_ns, 1)))
            add_stretch(&by_thread[frame->thread], &by_thread[frame->thread].frames,
                        (struct stretch){frame->start_ns, frame->length_ns, frame->name, 0});
}

static int moments_by_time(const void *one, const void *other)
{
    const struct moment *a = one, *b = other;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->node, b->node);
}

static int stretches_by_time(const void *one, const void *other)
{
    const struct stretch *a = one, *b = other;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->depth, b->depth);
}

static void order_moments(const struct lanes *lanes, struct moments *moments)
{
    vector_for_each (moment, moments)
        moment->node = lanes->tree.node_of_stack[moment->node];
    vector_sort(moments, moments_by_time);
}

static uint32_t unique_id(struct map *owners, uint32_t id, row_id row)
{
    struct map_entry *owner = map_insert(owners, id);
    owner->value = owner->value ? owner->value : row;
    return id && id < FIRST_SPARE_ID && owner->value == row ? id : FIRST_SPARE_ID + row;
}

static void keep_lanes(struct lanes *lanes, struct lane *by_thread)
{
    AUTO(map_free) struct map pids = {0}, tids = {0};
    for (thread_id id = 1; id < thread_end(lanes->store); id++) {
        struct lane *lane = &by_thread[id];
        if (!lane->samples.count && !lane->waits.count && !lane->tasks.count && !lane->frames.count)
            continue;
        lane->pid = unique_id(&pids, lane->process->pid, lane->thread->process);
        lane->tid = unique_id(&tids, lane->thread->tid, id);
        order_moments(lanes, &lane->samples);
        order_moments(lanes, &lane->waits);
        vector_sort(&lane->tasks, stretches_by_time);
        vector_sort(&lane->frames, stretches_by_time);
        vector_push(&lanes->all, *lane);
    }
}

void lanes_build(struct lanes *lanes, const struct query *query, const struct query_metric *metric,
                 frame_key *key)
{
    const struct store *store = query->store;
    *lanes = (struct lanes){.store = store, .has_times = true};
    for (run_id id = 1; id < run_end(store); id++) {
        uint64_t started = run_at(store, id)->started_unix_ns;
        if (!query_keeps_run(query, id))
            continue;
        lanes->has_times &= run_at(store, id)->has_times;
        if (started && (!lanes->start_unix_ns || started < lanes->start_unix_ns))
            lanes->start_unix_ns = started;
    }
    AUTO_FREE struct lane *by_thread = xcalloc(thread_end(store), sizeof *by_thread);
    for (thread_id id = 1; id < thread_end(store); id++) {
        const struct process *process = process_at(store, thread_at(store, id)->process);
        uint64_t started = run_at(store, process->run)->started_unix_ns;
        by_thread[id] = (struct lane){thread_at(store, id), process,
                                      .origin_ns = started - LESSER(started, lanes->start_unix_ns)};
    }
    AUTO(tally_free) struct tally tally = {0};
    struct query_metric wait;
    add_moments(by_thread, query, metric, false, &tally);
    if (query_find_metric(query, METRIC_WAIT, &wait))
        add_moments(by_thread, query, &wait, true, &tally);
    add_marks(by_thread, query);
    call_tree_build(&lanes->tree, query, &tally, key, NULL);
    keep_lanes(lanes, by_thread);
}

void lanes_free(struct lanes *lanes)
{
    vector_for_each (lane, &lanes->all) {
        vector_free(&lane->samples);
        vector_free(&lane->waits);
        vector_free(&lane->tasks);
        vector_free(&lane->frames);
    }
    vector_free(&lanes->all);
    call_tree_free(&lanes->tree);
}

const char *lanes_title(const struct lanes *lanes)
{
    text_id command = run_at(lanes->store, 1)->command;
    return command ? text_at(lanes->store, command) : "profile";
}

char *lane_process_title(const struct lanes *lanes, const struct lane *lane)
{
    const struct run *run = run_at(lanes->store, lane->process->run);
    const char *name = lane->process->name ? text_at(lanes->store, lane->process->name) : "process";
    return run->has_rank               ? xformat("%s, rank %u", name, run->rank)
           : run_end(lanes->store) > 2 ? xformat("%s, run %u", name, lane->process->run)
                                       : xstrdup(name);
}

const char *lane_thread_title(const struct lanes *lanes, const struct lane *lane)
{
    return lane->thread->name ? text_at(lanes->store, lane->thread->name) : "thread";
}

char *wait_title(const struct store *store, measure_id id)
{
    const struct measure *measure = measure_at(store, id);
    return xformat("%s%s%s", wait_kind_name(measure->wait), measure->object ? " on " : "",
                   text_at(store, measure->object));
}

void lanes_path(const struct lanes *lanes, uint32_t node, struct node_path *path)
{
    const struct call_node *nodes = lanes->tree.nodes.items;
    size_t depth = 1;
    for (uint32_t at = nodes[node].parent; at; at = nodes[at].parent)
        depth++;
    vector_reserve(path, depth);
    for (path->count = depth; depth--; node = nodes[node].parent)
        path->items[depth] = node;
}

const char *lanes_node_name(const struct lanes *lanes, uint32_t node)
{
    return node ? function_name(lanes->store, call_tree_frame(&lanes->tree, node)->function)
                : MARKER_HIDDEN;
}

char *lanes_node_callers(const struct lanes *lanes, uint32_t node)
{
    struct buffer text = {0};
    buffer_append_text(&text, lanes_node_name(lanes, node));
    for (int shown = 1; (node = lanes->tree.nodes.items[node].parent); shown++) {
        buffer_printf(&text, " < %s", shown < CALLERS_SHOWN ? lanes_node_name(lanes, node) : "...");
        if (shown == CALLERS_SHOWN)
            break;
    }
    return buffer_take_text(&text);
}
