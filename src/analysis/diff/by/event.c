/* Locks are compared by the time waited for them, and frames and tasks by their mean length. */
#include "analysis/diff/series.h"
#include "analysis/locks/locks.h"
#include "query/select/marks.h"

#include <math.h>

static struct error *gather_locks(struct diff_series *series)
{
    AUTO(lock_groups_free) struct lock_groups locks = {0};
    query_lock_events(series->query, &locks);
    vector_for_each (lock, &locks) {
        struct item *item = series_item(series, series_key(series, 0, lock->name));
        if (!item->name)
            item->name = xstrdup(lock->name);
        /* A lock on the heap is named after a line, which may have moved. */
        const char *place = strrchr(lock->name, '(');
        AUTO_FREE char *stem =
            xstrndup(lock->name, place ? (size_t)(place - lock->name) : strlen(lock->name));
        const char *line = place ? strrchr(place, ':') : NULL;
        item->keys[1] = series_key(series, 0, stem);
        item->position = line ? (uint32_t)strtoul(line + 1, NULL, 10) : 0;
        vector_for_each (event, &lock->events)
            if (!event->is_holder)
                amount_add(&item->amounts[series->index_of_thread[event->thread]],
                           series_wait_amount(series, event->wait_ns));
    }
    return NULL;
}

/* From the sums of lengths and of their squares, to a mean and its variance. */
static struct amount mean_of(struct amount sums)
{
    if (!sums.count)
        return sums;
    double count = (double)sums.count, mean = sums.weight / count;
    double spread = fmax(sums.variance - count * mean * mean, 0);
    return sums.count > 1 ? (struct amount){mean, spread / (count - 1) / count, sums.count}
                          : amount_of(mean, 0);
}

static struct error *gather_marks(struct diff_series *series, enum mark_type type)
{
    AUTO(vector_free) struct marks marks = {0};
    marks_select(series->query, type, &marks);
    if (!marks.count)
        return error_new("it has no %ss: mark them with dwell.h or ITT", mark_type_name(type));
    for (struct mark_series named = {0}; marks_next_series(&marks, &named);) {
        const char *name = text_at(series->query->store, named.items->name);
        struct item *item = series_item(series, series_key(series, 0, name));
        if (!item->name)
            item->name = xstrdup(name);
        for (const struct mark *mark = named.items; mark < named.items + named.count; mark++)
            amount_add(&item->amounts[series->index_of_thread[mark->thread]],
                       amount_of((double)mark->length_ns, 1));
    }
    vector_for_each (item, &series->items)
        for (size_t run = 0; run < series->runs; run++)
            item->amounts[run] = mean_of(item->amounts[run]);
    return NULL;
}

static struct error *gather_frames(struct diff_series *series)
{
    return gather_marks(series, MARK_FRAME);
}

static struct error *gather_tasks(struct diff_series *series)
{
    return gather_marks(series, MARK_TASK);
}

const struct granularity granularity_lock = {"lock", gather_locks, .is_time = true};
const struct granularity granularity_frame = {"frame", gather_frames, .is_time = true};
const struct granularity granularity_task = {"task", gather_tasks, .is_time = true};
