/* The intervals that --frame, --task and --slowest stand for. */
#include "base/search.h"
#include "query/select/marks.h"
#include "query/select/ranges.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"

#include <string.h>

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
