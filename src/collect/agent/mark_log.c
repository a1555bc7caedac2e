#include "collect/agent/mark_log.h"

#include "store/tables/marks/marked_counter.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"

#include <math.h>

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

static void add_task(struct mark_log *log, struct store *store, thread_id thread,
                     const struct agent_message *message, bool paused)
{
    struct map_entry *entry = map_insert(&log->open_tasks, thread);
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct open_tasks));
    struct open_tasks *open = entry->pointer;
    bool begins = message->type == RECORD_TASK_BEGIN;
    /* The ends of these were lost, so their lengths are not known. */
    while (open->count && vector_last(open)->depth >= (uint64_t)message->depth + !begins)
        open->count--;

    if (!begins && open->count && vector_last(open)->depth == message->depth)
        end_task(store, open, message->time);
    else if (begins && message->depth >= DEEPEST_TASK)
        log->too_deep = true;
    else if (begins && !paused)
        vector_push(open, (struct marked_task){.start_ns = message->time,
                                               .thread = thread,
                                               .name = text_intern(store, message->name),
                                               .depth = message->depth});
}

static void add_frame(struct mark_log *log, struct store *store, thread_id thread,
                      const struct agent_message *message, bool paused)
{
    text_id name = text_intern(store, message->name);
    struct map_entry *entry =
        map_insert(&log->open_frames, map_key_pair(thread_at(store, thread)->process, name));
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct marked_frame));
    struct marked_frame *frame = entry->pointer;
    if (frame->thread) {
        frame->length_ns = length_between(frame->start_ns, message->time);
        marked_frame_add(store, frame);
    }
    bool begins = message->type == RECORD_FRAME_BEGIN && !paused;
    *frame = (struct marked_frame){message->time, 0, begins ? thread : 0, name};
}

void mark_log_add(struct mark_log *log, struct store *store, thread_id thread,
                  const struct agent_message *message, bool paused)
{
    enum agent_record_type type = message->type;
    if (type == RECORD_TASK_BEGIN || type == RECORD_TASK_END)
        add_task(log, store, thread, message, paused);
    else if (type == RECORD_FRAME_BEGIN || type == RECORD_FRAME_END)
        add_frame(log, store, thread, message, paused);
    else if (type == RECORD_FRAME_WHOLE && !paused)
        marked_frame_add(store, &(struct marked_frame){message->begin,
                                                       length_between(message->begin, message->end),
                                                       thread, text_intern(store, message->name)});
    else if (type == RECORD_COUNTER && !paused && isfinite(message->value))
        marked_counter_add(store, &(struct marked_counter){message->time, message->value, thread,
                                                           text_intern(store, message->name)});
    else if (type == RECORD_THREAD_NAME)
        thread_edit(store, thread)->name = text_intern(store, message->name);
}

void mark_log_end_thread(struct mark_log *log, struct store *store, thread_id thread,
                         uint64_t time_ns)
{
    struct open_tasks *open = map_pointer(&log->open_tasks, thread);
    if (!open)
        return;
    while (open->count)
        end_task(store, open, time_ns);
    vector_free(open);
    free(open);
    map_remove(&log->open_tasks, thread);
}

void mark_log_end_all(struct mark_log *log, struct store *store, uint64_t time_ns)
{
    map_for_each (entry, &log->open_tasks)
        for (struct open_tasks *open = entry->pointer; open->count;)
            end_task(store, open, time_ns);
}

void mark_log_note_gap(struct mark_log *log, const struct store *store, thread_id thread)
{
    struct open_tasks *open = map_pointer(&log->open_tasks, thread);
    if (open)
        open->count = 0;
    map_for_each (entry, &log->open_frames)
        if (entry->key >> 32 == thread_at(store, thread)->process)
            ((struct marked_frame *)entry->pointer)->thread = 0;
}

void mark_log_free(struct mark_log *log)
{
    map_for_each (entry, &log->open_tasks) {
        vector_free(entry->pointer);
        free(entry->pointer);
    }
    map_for_each (entry, &log->open_frames)
        free(entry->pointer);
    map_free(&log->open_tasks);
    map_free(&log->open_frames);
}
