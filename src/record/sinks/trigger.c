#include "record/sinks/trigger.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "record/tasks.h"
#include "store/rows.h"
#include "store/tables/marks/marked_frame.h"

#define LOOK_PERIOD SECOND
/* A stall shows only against the loop's turns before it, and its rows may come late. */
#define LOOK_BACK (3 * SECOND)
#define LEAST_PATIENCE (30 * SECOND)

/* A stall that lasts so long is saved without waiting for its end. */
static uint64_t patience(const struct trigger *trigger)
{
    return LEAST_PATIENCE + trigger->options.over_ns;
}

static bool is_armed(const struct trigger *trigger)
{
    return trigger->options.over_ns && trigger->fired < trigger->options.most;
}

uint64_t trigger_reach(const struct trigger *trigger)
{
    return is_armed(trigger) ? patience(trigger) + LOOK_BACK + 2 * LOOK_PERIOD : 0;
}

static void forget_frames(struct trigger *trigger)
{
    vector_for_each (frame, &trigger->frames)
        free(frame->name);
    vector_free(&trigger->frames);
}

void trigger_free(struct trigger *trigger)
{
    forget_frames(trigger);
}

void trigger_note_frames(struct trigger *trigger, const struct store *store)
{
    if (!is_armed(trigger))
        return;
    table_for_each (frame, marked_frame, store)
        if (frame->length_ns >= trigger->options.over_ns)
            vector_push(&trigger->frames,
                        (struct long_frame){(int64_t)frame->start_ns, frame->length_ns,
                                            thread_at(store, frame->thread)->tid,
                                            xstrdup(text_at(store, frame->name))});
}

static void incidents_free(struct incidents *incidents)
{
    vector_for_each (incident, incidents)
        free(incident->what);
    vector_free(incidents);
}

/* Each thread has its turn at least this often, as there are two checkpoints a second. */
static uint64_t lateness_of_rows(const struct store *store)
{
    uint64_t living = 0;
    table_for_each (thread, thread, store)
        living += thread->process && !thread->end_ns; /* an evicted row is all zeros */
    return living / THREADS_A_CHECKPOINT * SECOND / 2;
}

/* Gives the incidents in the run's times. */
static struct error *find_incidents(const struct trigger *trigger,
                                    const struct sliding_window *window, struct store *store,
                                    run_id run, struct incidents *found)
{
    uint64_t start = trigger->open_since;
    vector_for_each (frame, &trigger->frames)
        start = LESSER(start, (uint64_t)frame->start_ns);
    start -= LESSER(start, LOOK_BACK + lateness_of_rows(store));
    start = GREATER(start, window_earliest(window, store, run));

    AUTO(vector_free) struct long_frames frames = {0};
    vector_for_each (frame, &trigger->frames) {
        vector_push(&frames, *frame);
        vector_last(&frames)->start_ns -= (int64_t)start;
    }
    TRY(trigger->options.find(window_extract_from(window, store, start), &frames,
                              trigger->options.over_ns, found));
    vector_for_each (incident, found)
        incident->start_ns += (int64_t)start;
    return NULL;
}

static bool is_due(const struct trigger *trigger, const struct incident *incident, bool is_last)
{
    uint64_t start = (uint64_t)incident->start_ns, end = start + incident->length_ns;
    bool was_saved = LESSER(end, start + patience(trigger)) <= trigger->saved_until;
    return !was_saved && incident->length_ns >= trigger->options.over_ns &&
           (incident->is_over || is_last || incident->length_ns >= patience(trigger));
}

static char *reason_for(const struct incident *longest, size_t count, uint64_t start)
{
    double from_s = (double)(longest->start_ns - (int64_t)start) / SECOND;
    AUTO(buffer_free) struct buffer reason = {0};
    buffer_append_text(&reason, longest->what);
    if (count > 1)
        buffer_printf(&reason, ", the longest of %zu over the limit", count);
    if (from_s < 0)
        buffer_printf(&reason, ". Its first %.1f s were no longer held", -from_s);
    else
        buffer_printf(&reason, " (--time %.3f..%.3f)", from_s,
                      from_s + (double)longest->length_ns / SECOND);
    return buffer_take_text(&reason);
}

struct error *trigger_look(struct trigger *trigger, const struct sliding_window *window,
                           struct store *store, run_id run, bool whole, struct store **snapshot,
                           char **reason)
{
    uint64_t now = run_at(store, run)->wall_ns;
    if (!is_armed(trigger) || (!whole && now < trigger->looked_at + LOOK_PERIOD))
        return NULL;
    AUTO(incidents_free) struct incidents found = {0};
    TRY(find_incidents(trigger, window, store, run, &found));

    const struct incident *longest = NULL;
    size_t count = 0;
    uint64_t first = now, open_since = now;
    vector_for_each (incident, &found) {
        uint64_t start = (uint64_t)incident->start_ns;
        if (is_due(trigger, incident, run_at(store, run)->finished)) {
            count++;
            first = LESSER(first, start);
            longest = longest && longest->length_ns >= incident->length_ns ? longest : incident;
        } else if (!incident->is_over && start + patience(trigger) > trigger->saved_until) {
            open_since = LESSER(open_since, start);
        }
    }
    trigger->suspects = longest && !whole;
    if (trigger->suspects)
        return NULL;
    trigger->looked_at = now;
    trigger->open_since = open_since;
    forget_frames(trigger);
    if (!longest)
        return NULL;

    uint64_t start = LESSER(first - LESSER(first, LOOK_BACK), now - LESSER(now, window->length_ns));
    start = GREATER(start, window_earliest(window, store, run));
    *snapshot = window_extract_from(window, store, start);
    *reason = reason_for(longest, count, start);
    run_warn(*snapshot, 1, "This snapshot was taken because %s.", *reason);
    trigger->saved_until = now;
    trigger->fired++;
    return NULL;
}
