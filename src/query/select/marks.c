#include "query/select/marks.h"

#include "base/search.h"
#include "query/select/ranges.h"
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

/* Appends all of one type, by name and then from the shortest to the longest. */
static void marks_gather(const struct store *store, enum mark_type type, struct marks *marks)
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

/* NAME, N, N..M, or NAME:N..M. */
struct selector {
    char *name; /* NULL: any */
    unsigned first, last;
};

static bool parse_numbers(const char *text, struct selector *selector)
{
    unsigned first = 0, last = 0;
    int end = 0;
    if (sscanf(text, "%9u%n..%9u%n", &first, &end, &last, &end) < 1 || text[end] || *text < '0')
        return false;
    selector->first = first;
    selector->last = strchr(text, '.') ? last : first;
    return true;
}

static struct selector selector_of(const struct store *store, const struct marks *marks,
                                   const char *text)
{
    struct selector selector = {NULL, 0, UINT32_MAX};
    bool is_name = false;
    for (struct mark_series series = {0}; text && marks_next_series(marks, &series);)
        is_name |= !strcmp(text_at(store, series.items->name), text);
    if (!text || (!is_name && parse_numbers(text, &selector)))
        return selector;
    const char *colon = is_name ? NULL : strrchr(text, ':');
    bool numbered = colon && parse_numbers(colon + 1, &selector);
    selector.name = xstrndup(text, numbered ? (size_t)(colon - text) : strlen(text));
    return selector;
}

static struct error *select_ranges(const struct store *store, enum mark_type type, const char *text,
                                   double slowest, struct time_ranges *ranges)
{
    const char *word = mark_type_name(type);
    AUTO(vector_free) struct marks marks = {0};
    marks_gather(store, type, &marks);
    const struct mark *main_mark = marks_main_series(store, &marks).items;
    if (!main_mark)
        return error_new("the profile has no %ss: mark them with dwell.h or ITT", word);
    struct selector selector = selector_of(store, &marks, text);
    AUTO_FREE char *name = selector.name;
    text_id main_name = main_mark->name;

    size_t kept = 0;
    vector_for_each (mark, &marks)
        if ((name ? !strcmp(text_at(store, mark->name), name) : mark->name == main_name) &&
            mark->number >= selector.first && mark->number <= selector.last)
            marks.items[kept++] = *mark;
    if (!kept)
        return error_new("no %s matches '%s': --view %ss lists them", word, text, word);

    struct mark_series series =
        mark_series_slowest((struct mark_series){marks.items, kept}, slowest > 0 ? slowest : 100);
    for (const struct mark *mark = series.items; mark < series.items + series.count; mark++)
        vector_push(ranges, (struct time_range){thread_at(store, mark->thread)->process,
                                                type == MARK_TASK ? mark->thread : 0,
                                                mark->start_ns, mark->start_ns + mark->length_ns});
    return NULL;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct time_range *a = left, *b = right;
    return a->process != b->process ? COMPARE(a->process, b->process)
                                    : COMPARE(a->end_ns, b->end_ns);
}

/* Frames of one name and process do not overlap, so their ends are ordered as their starts are. */
static void intersect(const struct time_ranges *tasks, struct time_ranges *frames,
                      struct time_ranges *ranges)
{
    vector_sort(frames, compare_ranges);
    vector_for_each (task, tasks) {
        const struct time_range start = {.process = task->process, .end_ns = task->start_ns};
        size_t low =
            PARTITION_POINT(i, frames->count, compare_ranges(&frames->items[i], &start) <= 0);
        for (; low < frames->count; low++) {
            const struct time_range *frame = &frames->items[low];
            if (frame->process != task->process || frame->start_ns >= task->end_ns)
                break;
            vector_push(ranges, (struct time_range){task->process, task->thread,
                                                    GREATER(task->start_ns, frame->start_ns),
                                                    LESSER(task->end_ns, frame->end_ns)});
        }
    }
}

struct error *marked_ranges(const struct store *store, const struct query_options *options,
                            struct time_ranges *ranges)
{
    bool only_tasks = marked_frame_end(store) == 1 && marked_task_end(store) > 1;
    if (!options->frame && (options->task || only_tasks))
        return select_ranges(store, MARK_TASK, options->task, options->slowest, ranges);
    if (!options->task)
        return select_ranges(store, MARK_FRAME, options->frame, options->slowest, ranges);

    AUTO(vector_free) struct time_ranges frames = {0}, tasks = {0};
    TRY(select_ranges(store, MARK_FRAME, options->frame, options->slowest, &frames));
    TRY(select_ranges(store, MARK_TASK, options->task, 0, &tasks));
    intersect(&tasks, &frames, ranges);
    return NULL;
}
