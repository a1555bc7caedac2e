#include "collect/marks/client.h"

#include "base/clock.h"
#include "store/tables/marks/marked_counter.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"

#include <inttypes.h>
#include <math.h>

enum {
    DEEPEST_TASK = 4096,
    MANY_OPEN_FRAMES = 256,
    MANY_EDGES = 1 << 16,
};

/* A window holds all its marks in memory. So after a burst of brief ones, it takes one in this
 * time.
 */
#define BRIEF_MARK (100 * MICROSECOND)
#define MARK_SPACING (2 * MICROSECOND)
#define MARK_BURST (500000 * MARK_SPACING)

enum frame_edge_kind {
    FRAME_BEGINS,
    FRAME_ENDS,
    FRAMES_ARE_LOST, /* all that its process has open */
};

struct frame_edge {
    uint64_t time_ns;
    uint32_t order;
    thread_id thread;
    text_id name;
    enum frame_edge_kind kind;
};

struct mark_log {
    struct agent *agent;
    struct collector_host *host;
    struct map open_tasks;  /* by thread */
    struct map open_frames; /* by process and name */
    /* One thread may end another's frame, and records come in batches. So these wait to be sorted.
     */
    struct VECTOR(struct frame_edge) edges;
    size_t edges_left; /* by the last pairing */
    uint64_t paid_until_ns;
    bool too_deep, is_thinned;
};

/* Outermost first. Depths rise, but skip where a begin was lost or fell in a pause. */
struct open_tasks VECTOR(struct marked_task);

static uint64_t length_between(uint64_t start_ns, uint64_t end_ns)
{
    return end_ns > start_ns ? end_ns - start_ns : 0;
}

static bool has_room(struct mark_log *log, uint64_t start_ns, uint64_t length_ns)
{
    if (!log->host->window_ns || length_ns > BRIEF_MARK)
        return true;
    if (log->paid_until_ns > start_ns + MARK_BURST) {
        log->is_thinned = true;
        return false;
    }
    log->paid_until_ns = GREATER(log->paid_until_ns, start_ns) + MARK_SPACING;
    return true;
}

static void add_frame(struct mark_log *log, const struct marked_frame *frame)
{
    if (has_room(log, frame->start_ns, frame->length_ns))
        marked_frame_add(log->host->store, frame);
}

static void end_task(struct mark_log *log, struct open_tasks *open, uint64_t time_ns)
{
    struct marked_task *task = &open->items[--open->count];
    task->length_ns = length_between(task->start_ns, time_ns);
    if (has_room(log, task->start_ns, task->length_ns))
        marked_task_add(log->host->store, task);
}

/* What begins during a pause is left out. */
static bool is_paused(const struct mark_log *log)
{
    return log->host->ops->is_paused(log->host);
}

static void take_task(void *state, const struct agent_message *message)
{
    struct mark_log *log = state;
    struct store *store = log->host->store;
    thread_id thread = message->thread;
    uint64_t time_ns = host_time(log->host, message->time);
    struct map_entry *entry = map_insert(&log->open_tasks, thread);
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct open_tasks));
    struct open_tasks *open = entry->pointer;
    bool begins = message->kind->type == RECORD_TASK_BEGIN;
    /* The ends of these were lost, so their lengths are not known. */
    while (open->count && vector_last(open)->depth >= (uint64_t)message->depth + !begins)
        open->count--;

    if (!begins && open->count && vector_last(open)->depth == message->depth)
        end_task(log, open, time_ns);
    else if (begins && message->depth >= DEEPEST_TASK)
        log->too_deep = true;
    else if (begins && !is_paused(log))
        vector_push(open, (struct marked_task){.start_ns = time_ns,
                                               .thread = thread,
                                               .name = text_intern(store, message->name),
                                               .depth = message->depth});
}

static void take_edge(struct mark_log *log, const struct frame_edge *edge)
{
    process_id process = thread_at(log->host->store, edge->thread)->process;
    if (edge->kind == FRAMES_ARE_LOST) {
        map_for_each (entry, &log->open_frames)
            if (entry->key >> 32 == process)
                ((struct marked_frame *)entry->pointer)->thread = 0;
        return;
    }
    struct map_entry *entry = map_insert(&log->open_frames, map_key_pair(process, edge->name));
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct marked_frame));
    struct marked_frame *frame = entry->pointer;
    if (frame->thread) {
        frame->length_ns = length_between(frame->start_ns, edge->time_ns);
        add_frame(log, frame);
    }
    *frame = (struct marked_frame){edge->time_ns, 0, edge->kind == FRAME_BEGINS ? edge->thread : 0,
                                   .name = edge->name};
}

static int compare_edges(const void *left, const void *right)
{
    const struct frame_edge *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->order, b->order);
}

/* No record from before this is yet to come. */
static uint64_t present(const struct mark_log *log)
{
    return host_time(log->host, log->host->ops->event_time(log->host));
}

static void pair_frames(struct mark_log *log, uint64_t until_ns)
{
    for (size_t i = 1; i < log->edges.count; i++)
        if (log->edges.items[i].time_ns < log->edges.items[i - 1].time_ns) {
            vector_sort(&log->edges, compare_edges);
            break;
        }
    uint32_t left = 0;
    vector_for_each (edge, &log->edges) {
        edge->order = left;
        if (edge->time_ns <= until_ns)
            take_edge(log, edge);
        else
            log->edges.items[left++] = *edge;
    }
    log->edges.count = log->edges_left = left;
}

static void add_edge(struct mark_log *log, const struct agent_message *message, text_id name,
                     enum frame_edge_kind kind)
{
    if (log->edges.count >= 2 * log->edges_left + MANY_EDGES)
        pair_frames(log, present(log));
    vector_push(&log->edges,
                (struct frame_edge){host_time(log->host, message->time), (uint32_t)log->edges.count,
                                    message->thread, name, kind});
}

static void take_frame(void *state, const struct agent_message *message)
{
    struct mark_log *log = state;
    bool begins = message->kind->type == RECORD_FRAME_BEGIN && !is_paused(log);
    add_edge(log, message, text_intern(log->host->store, message->name),
             begins ? FRAME_BEGINS : FRAME_ENDS);
}

static void take_whole_frame(void *state, const struct agent_message *message)
{
    struct mark_log *log = state;
    struct store *store = log->host->store;
    uint64_t times[2];
    memcpy(times, message->fields, sizeof times);
    uint64_t start_ns = host_time(log->host, times[0]), end_ns = host_time(log->host, times[1]);
    if (!is_paused(log))
        add_frame(log, &(struct marked_frame){start_ns, length_between(start_ns, end_ns),
                                              message->thread,
                                              .name = text_intern(store, message->name)});
}

static void take_counter(void *state, const struct agent_message *message)
{
    struct mark_log *log = state;
    struct store *store = log->host->store;
    uint64_t time_ns = host_time(log->host, message->time);
    double value;
    memcpy(&value, message->fields, sizeof value);
    if (!is_paused(log) && isfinite(value) && has_room(log, time_ns, 0))
        marked_counter_add(store,
                           &(struct marked_counter){time_ns, value, message->thread,
                                                    .name = text_intern(store, message->name)});
}

static void take_thread_name(void *state, const struct agent_message *message)
{
    struct store *store = ((struct mark_log *)state)->host->store;
    text_id name = text_intern(store, message->name);
    thread_edit(store, message->thread)->name = name;
}

static void take_start_or_stop(void *state, const struct agent_message *message)
{
    agent_set_paused(((struct mark_log *)state)->agent, message->kind->type == RECORD_STOP,
                     message->time);
}

static const struct agent_record_kind kinds[] = {
    {RECORD_START, TAIL_NONE, .take = take_start_or_stop},
    {RECORD_STOP, TAIL_NONE, .take = take_start_or_stop},
    {RECORD_TASK_BEGIN, TAIL_NAME, take_task, .has_marker_time = true, .is_batched = true},
    {RECORD_TASK_END, TAIL_NONE, take_task, .has_marker_time = true, .is_batched = true},
    {RECORD_COUNTER, TAIL_NAME, take_counter, sizeof(double), .has_marker_time = true,
     .is_batched = true},
    {RECORD_FRAME_BEGIN, TAIL_NAME, take_frame, .has_marker_time = true, .is_batched = true},
    {RECORD_FRAME_END, TAIL_NAME, take_frame, .has_marker_time = true, .is_batched = true},
    {RECORD_FRAME_WHOLE, TAIL_NAME, take_whole_frame, 2 * sizeof(uint64_t), .has_marker_time = true,
     .time_fields = 2, .is_batched = true},
    {RECORD_THREAD_NAME, TAIL_NAME, take_thread_name, .has_marker_time = true},
    {0},
};

/* Drops what a thread and its process have open, since the true ends may be among lost marks. */
static void gap(void *state, const struct agent_message *message)
{
    struct mark_log *log = state;
    struct open_tasks *open = map_pointer(&log->open_tasks, message->thread);
    if (open)
        open->count = 0;
    add_edge(log, message, 0, FRAMES_ARE_LOST);
}

/* Ends the tasks that a thread leaves open, unless marks were lost: then a task may only have lost
 * its end. An open frame is no whole round, and is dropped. */
static void end_thread(void *state, const struct event *event, thread_id thread)
{
    struct mark_log *log = state;
    struct open_tasks *open = map_pointer(&log->open_tasks, thread);
    if (!open || agent_lost_records(log->agent, kinds))
        return;
    while (open->count)
        end_task(log, open, host_time(log->host, event->time));
    vector_free(open);
    free(open);
    map_remove(&log->open_tasks, thread);
}

static void flush(void *state, bool last __attribute__((unused)))
{
    struct mark_log *log = state;
    pair_frames(log, present(log));
    if (log->is_thinned)
        run_warn(log->host->store, log->host->run,
                 "Marks of under 100 us came faster than 500,000 a second, which is all that "
                 "--keep-last holds, so some were left out.");
}

static void finish(void *state)
{
    struct mark_log *log = state;
    pair_frames(log, UINT64_MAX);
    const struct collector_host *host = log->host;
    uint64_t lost = agent_lost_records(log->agent, kinds), end_ns = host_time(host, clock_now());
    map_for_each (entry, &log->open_tasks)
        for (struct open_tasks *open = entry->pointer; open->count && !lost;)
            end_task(log, open, end_ns);
    if (log->too_deep)
        run_warn(host->store, host->run, "Tasks nested more than %d deep were left out.",
                 DEEPEST_TASK);
    if (lost && !log->agent->reader->damaged)
        run_warn(host->store, host->run, "%" PRIu64 " marks came too fast and were lost.", lost);
}

static bool is_open(void *context __attribute__((unused)), struct map_entry *entry)
{
    if (((const struct marked_frame *)entry->pointer)->thread)
        return true;
    free(entry->pointer);
    return false;
}

/* Where many are open, the program has forgotten to end them. */
static bool began_in_window(void *state, struct map_entry *entry)
{
    const struct mark_log *log = state;
    const struct marked_frame *frame = entry->pointer;
    if (frame->start_ns + log->host->window_ns >= present(log))
        return true;
    free(entry->pointer);
    return false;
}

static void keep_rows(void *state, struct live_rows *live)
{
    struct mark_log *log = state;
    map_retain(&log->open_frames, is_open, NULL);
    if (log->host->window_ns && log->open_frames.count > MANY_OPEN_FRAMES)
        map_retain(&log->open_frames, began_in_window, log);
    vector_for_each (edge, &log->edges) {
        live_rows_add(live, &thread_schema, edge->thread);
        live_rows_add(live, &text_schema, edge->name);
    }
    map_for_each (entry, &log->open_frames)
        live_rows_add_targets(live, &marked_frame_schema, entry->pointer);
    map_for_each (entry, &log->open_tasks)
        vector_for_each (task, (struct open_tasks *)entry->pointer)
            live_rows_add(live, &text_schema, task->name);
}

static bool is_of_live_thread(void *live, struct map_entry *entry)
{
    if (live_rows_has(live, &thread_schema, (thread_id)entry->key))
        return true;
    vector_free(entry->pointer);
    free(entry->pointer);
    return false;
}

static void forget_rows(void *state, const struct live_rows *live)
{
    map_retain(&((struct mark_log *)state)->open_tasks, is_of_live_thread, (void *)live);
}

static void *open_marks(struct agent *agent, const void *options __attribute__((unused)))
{
    return xmemdup(&(struct mark_log){agent, .host = agent->host}, sizeof(struct mark_log));
}

static void close_marks(void *state)
{
    struct mark_log *log = state;
    map_for_each (entry, &log->open_tasks) {
        vector_free(entry->pointer);
        free(entry->pointer);
    }
    map_for_each (entry, &log->open_frames)
        free(entry->pointer);
    map_free(&log->open_tasks);
    map_free(&log->open_frames);
    vector_free(&log->edges);
    free(log);
}

const struct agent_client agent_client_marks = {
    .kinds = kinds,
    .open = open_marks,
    .gap = gap,
    .end_thread = end_thread,
    .finish = finish,
    .flush = flush,
    .keep_rows = keep_rows,
    .forget_rows = forget_rows,
    .close = close_marks,
};
