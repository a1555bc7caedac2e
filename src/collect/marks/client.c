#include "collect/marks/client.h"

#include "base/clock.h"
#include "store/tables/marks/marked_counter.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"

#include <inttypes.h>
#include <math.h>

enum {
    DEEPEST_TASK = 4096
};

struct mark_log {
    struct agent *agent;
    struct collector_host *host;
    struct map open_tasks;  /* by thread */
    struct map open_frames; /* by process and name */
    bool too_deep;
};

/* Outermost first. Depths rise, but skip where a begin was lost or fell in a pause. */
struct open_tasks VECTOR(struct marked_task);

static uint64_t length_between(uint64_t start_ns, uint64_t end_ns)
{
    return end_ns > start_ns ? end_ns - start_ns : 0;
}

static void end_task(struct store *store, struct open_tasks *open, uint64_t time_ns)
{
    struct marked_task *task = &open->items[--open->count];
    task->length_ns = length_between(task->start_ns, time_ns);
    marked_task_add(store, task);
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
        end_task(store, open, time_ns);
    else if (begins && message->depth >= DEEPEST_TASK)
        log->too_deep = true;
    else if (begins && !is_paused(log))
        vector_push(open, (struct marked_task){.start_ns = time_ns,
                                               .thread = thread,
                                               .name = text_intern(store, message->name),
                                               .depth = message->depth});
}

static void take_frame(void *state, const struct agent_message *message)
{
    struct mark_log *log = state;
    struct store *store = log->host->store;
    thread_id thread = message->thread;
    uint64_t time_ns = host_time(log->host, message->time);
    text_id name = text_intern(store, message->name);
    struct map_entry *entry =
        map_insert(&log->open_frames, map_key_pair(thread_at(store, thread)->process, name));
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct marked_frame));
    struct marked_frame *frame = entry->pointer;
    if (frame->thread) {
        frame->length_ns = length_between(frame->start_ns, time_ns);
        marked_frame_add(store, frame);
    }
    bool begins = message->kind->type == RECORD_FRAME_BEGIN && !is_paused(log);
    *frame = (struct marked_frame){time_ns, 0, begins ? thread : 0, .name = name};
}

static void take_whole_frame(void *state, const struct agent_message *message)
{
    const struct mark_log *log = state;
    struct store *store = log->host->store;
    uint64_t times[2];
    memcpy(times, message->fields, sizeof times);
    uint64_t start_ns = host_time(log->host, times[0]), end_ns = host_time(log->host, times[1]);
    if (!is_paused(log))
        marked_frame_add(store, &(struct marked_frame){start_ns, length_between(start_ns, end_ns),
                                                       message->thread,
                                                       .name = text_intern(store, message->name)});
}

static void take_counter(void *state, const struct agent_message *message)
{
    const struct mark_log *log = state;
    struct store *store = log->host->store;
    double value;
    memcpy(&value, message->fields, sizeof value);
    if (!is_paused(log) && isfinite(value))
        marked_counter_add(store, &(struct marked_counter){
                                      host_time(log->host, message->time), value, message->thread,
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
    {RECORD_FRAME_BEGIN, TAIL_NAME, take_frame, .has_marker_time = true},
    {RECORD_FRAME_END, TAIL_NAME, take_frame, .has_marker_time = true},
    {RECORD_FRAME_WHOLE, TAIL_NAME, take_whole_frame, 2 * sizeof(uint64_t), .has_marker_time = true,
     .time_fields = 2},
    {RECORD_THREAD_NAME, TAIL_NAME, take_thread_name, .has_marker_time = true},
    {0},
};

/* Drops what a thread and its process have open, since the true ends may be among lost marks. */
static void gap(void *state, thread_id thread)
{
    struct mark_log *log = state;
    struct open_tasks *open = map_pointer(&log->open_tasks, thread);
    if (open)
        open->count = 0;
    map_for_each (entry, &log->open_frames)
        if (entry->key >> 32 == thread_at(log->host->store, thread)->process)
            ((struct marked_frame *)entry->pointer)->thread = 0;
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
        end_task(log->host->store, open, host_time(log->host, event->time));
    vector_free(open);
    free(open);
    map_remove(&log->open_tasks, thread);
}

static void finish(void *state)
{
    struct mark_log *log = state;
    const struct collector_host *host = log->host;
    uint64_t lost = agent_lost_records(log->agent, kinds), end_ns = host_time(host, clock_now());
    map_for_each (entry, &log->open_tasks)
        for (struct open_tasks *open = entry->pointer; open->count && !lost;)
            end_task(host->store, open, end_ns);
    if (log->too_deep)
        run_warn(host->store, host->run, "Tasks nested more than %d deep were left out.",
                 DEEPEST_TASK);
    if (lost && !log->agent->reader->damaged)
        run_warn(host->store, host->run, "%" PRIu64 " marks came too fast and were lost.", lost);
}

/* A frame that began before the window would be left out of it. */
static bool may_yet_end(void *state, struct map_entry *entry)
{
    const struct collector_host *host = ((const struct mark_log *)state)->host;
    const struct marked_frame *frame = entry->pointer;
    if (frame->thread && (!host->window_ns || frame->start_ns + host->window_ns >=
                                                  run_at(host->store, host->run)->wall_ns))
        return true;
    free(entry->pointer);
    return false;
}

static void keep_rows(void *state, struct live_rows *live)
{
    struct mark_log *log = state;
    map_retain(&log->open_frames, may_yet_end, log);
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
    free(log);
}

const struct agent_client agent_client_marks = {
    .kinds = kinds,
    .open = open_marks,
    .gap = gap,
    .end_thread = end_thread,
    .finish = finish,
    .keep_rows = keep_rows,
    .forget_rows = forget_rows,
    .close = close_marks,
};
