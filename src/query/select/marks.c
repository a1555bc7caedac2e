#include "query/select/marks.h"

#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"
#include "store/tables/page/part.h"

#include <math.h>

const char *mark_type_name(enum mark_type type)
{
    return type == MARK_FRAME ? "frame" : "task";
}

static int compare_starts(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->depth, b->depth);
}

static int compare_lengths(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    if (a->name != b->name)
        return COMPARE(a->name, b->name);
    return a->length_ns != b->length_ns ? COMPARE(a->length_ns, b->length_ns)
                                        : compare_starts(a, b);
}

/* Needs them in order of time. */
static void number_and_nest(const struct store *store, struct marks *marks)
{
    AUTO(map_free) struct map counts = {0}, last_at_depth = {0};
    vector_for_each (mark, marks) {
        process_id process = thread_at(store, mark->thread)->process;
        if (!mark->number)
            mark->number =
                (uint32_t)++map_insert(&counts, map_key_pair(process, mark->name))->value;
        mark->self_ns = mark->length_ns;
        map_insert(&last_at_depth, map_key_pair(mark->thread, mark->depth))->pointer = mark;
        struct mark *parent =
            mark->depth ? map_pointer(&last_at_depth, map_key_pair(mark->thread, mark->depth - 1))
                        : NULL;
        if (parent && mark->start_ns - parent->start_ns < parent->length_ns)
            parent->self_ns -= LESSER(mark->length_ns, parent->self_ns);
    }
}

void marks_gather(const struct store *store, enum mark_type type, struct marks *marks)
{
    if (type == MARK_FRAME) {
        table_for_each (row, marked_frame, store)
            if (row->thread)
                vector_push(marks, (struct mark){row->start_ns, row->length_ns, row->thread,
                                                 row->name, row->number, 0, 0});
    } else {
        table_for_each (row, marked_task, store)
            if (row->thread)
                vector_push(marks, (struct mark){row->start_ns, row->length_ns, row->thread,
                                                 row->name, row->number, row->depth, 0});
    }
    vector_sort(marks, compare_starts);
    number_and_nest(store, marks);
    vector_sort(marks, compare_lengths);
}

void marks_select(const struct query *query, enum mark_type type, struct marks *marks)
{
    marks_gather(query->store, type, marks);
    bool by_tasks = query->options.task ||
                    (kept_mark_end(query->store) > 1 && kept_mark_at(query->store, 1)->thread);
    size_t kept = 0;
    vector_for_each (mark, marks) {
        uint64_t length = GREATER(mark->length_ns, 1);
        uint64_t inside = query_kept_length(query, mark->thread, mark->start_ns, length);
        /* A frame holds the selected tasks, while a task lies within the selection. */
        if (type == MARK_FRAME && by_tasks ? inside > 0 : inside > length / 2)
            marks->items[kept++] = *mark;
    }
    marks->count = kept;
}

bool marks_next_series(const struct marks *marks, struct mark_series *series)
{
    size_t first = series->items ? (size_t)(series->items - marks->items) + series->count : 0;
    size_t end = first;
    if (first == marks->count)
        return false;
    while (end < marks->count && marks->items[end].name == marks->items[first].name)
        end++;
    *series = (struct mark_series){marks->items + first, end - first};
    return true;
}

/* How many make up `percent` of a series, which is never empty. */
static size_t count_of(struct mark_series series, double percent)
{
    return (size_t)fmin(fmax(ceil((double)series.count * percent / 100), 1), (double)series.count);
}

uint64_t mark_series_percentile(struct mark_series series, double percent)
{
    return series.items[count_of(series, percent) - 1].length_ns;
}

struct mark_series mark_series_slowest(struct mark_series series, double percent)
{
    size_t count = count_of(series, percent);
    return (struct mark_series){series.items + series.count - count, count};
}

bool mark_is_openmp(const struct store *store, const struct mark *mark)
{
    return strstr(text_at(store, mark->name), "$omp$");
}

struct mark_series marks_main_series(const struct store *store, const struct marks *frames)
{
    struct mark_series best = {0};
    double best_time = -1;
    bool best_is_own = false;
    for (struct mark_series series = {0}; marks_next_series(frames, &series);) {
        bool own = !mark_is_openmp(store, series.items);
        double time = 0;
        for (size_t i = 0; i < series.count; i++)
            time += (double)series.items[i].length_ns;
        if (own > best_is_own || (own == best_is_own && time > best_time))
            best = series, best_time = time, best_is_own = own;
    }
    return best;
}
