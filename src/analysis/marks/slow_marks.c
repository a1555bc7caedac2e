#include "analysis/marks/slow_marks.h"

#include "base/search.h"
#include "base/string_map.h"
#include "query/origin.h"

#include <math.h>

#define USUAL_PERCENT 5
#define STANDS_OUT 1.25  /* times the median */
#define LEAST_EXCESS 0.2 /* of the mean excess of the slow ones over the median */

/* A frame covers its process and a task its thread: that is its owner. */
struct mark_window {
    row_id owner;
    thread_id thread;
    uint64_t start_ns, end_ns;
};

struct mark_windows VECTOR(struct mark_window);

struct activity {
    struct extra_work work;
    struct amount slow, median;
};

struct activity_gathering {
    const struct store *store;
    enum mark_type type;
    struct string_map index; /* of an activity, plus one */
    struct VECTOR(struct activity) activities;
    function_id *owner_of_stack;
};

static row_id owner_of(const struct activity_gathering *gathering, thread_id thread)
{
    return gathering->type == MARK_TASK ? thread : thread_at(gathering->store, thread)->process;
}

static int compare_windows(const void *left, const void *right)
{
    const struct mark_window *a = left, *b = right;
    return a->owner != b->owner ? COMPARE(a->owner, b->owner) : COMPARE(a->start_ns, b->start_ns);
}

/* Sorted, and without those that a recursive task nests in another. */
static void find_windows(const struct activity_gathering *gathering, struct mark_series series,
                         struct mark_windows *windows)
{
    for (const struct mark *mark = series.items; mark < series.items + series.count; mark++)
        vector_push(windows,
                    (struct mark_window){owner_of(gathering, mark->thread), mark->thread,
                                         mark->start_ns, mark->start_ns + mark->length_ns});
    vector_sort(windows, compare_windows);
    size_t kept = 0;
    vector_for_each (window, windows)
        if (!kept || windows->items[kept - 1].owner != window->owner ||
            windows->items[kept - 1].end_ns <= window->start_ns)
            windows->items[kept++] = *window;
    windows->count = kept;
}

static struct activity *activity_of(struct activity_gathering *gathering,
                                    const struct sample *sample, bool elsewhere)
{
    const struct store *store = gathering->store;
    const struct measure *measure = measure_at(store, sample->measure);
    function_id *function = &gathering->owner_of_stack[sample->stack];
    if (!*function)
        *function = site_at(store, stack_program_call(store, sample->stack).site)->function;
    struct map_entry *entry = string_map_insert(
        &gathering->index, NUMBERS_KEY(*function, measure->object, measure->wait, elsewhere));
    if (!entry->value) {
        vector_push(&gathering->activities,
                    (struct activity){
                        .work = {*function, measure->wait, measure->object, elsewhere, 0, 0}});
        entry->value = gathering->activities.count;
    }
    return &gathering->activities.items[entry->value - 1];
}

static void add_sample(struct activity_gathering *gathering, const struct mark_windows *windows,
                       bool slow, const struct sample *sample, struct amount amount)
{
    enum wait_kind wait = measure_at(gathering->store, sample->measure)->wait;
    row_id owner = owner_of(gathering, sample->thread);
    uint64_t length = wait == WAIT_NONE ? 1 : sample->weight, end_ns = sample->time_ns + length;
    const struct mark_window *all = windows->items;
    size_t low = PARTITION_POINT(i, windows->count,
                                 all[i].owner < owner ||
                                     (all[i].owner == owner && all[i].end_ns <= sample->time_ns));
    for (; low < windows->count; low++) {
        const struct mark_window *window = &windows->items[low];
        if (window->owner != owner || window->start_ns >= end_ns)
            break;
        /* An idle thread waits for as long as a frame lasts, and is no cause of that. */
        bool elsewhere = window->thread != sample->thread;
        if (elsewhere && wait != WAIT_NONE && wait != WAIT_FILE && wait != WAIT_PAGE_FAULT)
            continue;
        uint64_t inside =
            LESSER(window->end_ns, end_ns) - GREATER(window->start_ns, sample->time_ns);
        struct activity *activity = activity_of(gathering, sample, elsewhere);
        amount_add(slow ? &activity->slow : &activity->median,
                   amount_of(amount.weight * (double)inside / (double)length,
                             wait == WAIT_NONE ? amount.count : 0));
    }
}

static double mean_length(struct mark_series series)
{
    double sum = 0;
    for (size_t i = 0; i < series.count; i++)
        sum += (double)series.items[i].length_ns;
    return sum / (double)series.count;
}

static void choose_marks(struct mark_series series, double percent, struct slow_marks *result)
{
    struct mark_series slow = mark_series_slowest(series, percent > 0 ? percent : USUAL_PERCENT);
    double median = (double)mark_series_percentile(series, 50);
    double least = percent > 0 ? 0
                               : fmax(STANDS_OUT * median,
                                      median + LEAST_EXCESS * (mean_length(slow) - median));
    while (slow.count && (double)slow.items->length_ns < least)
        slow.items++, slow.count--;
    size_t first = series.count / 4, end = LESSER(series.count - first, series.count - slow.count);
    if (end <= first || !slow.count)
        return;
    result->slow = slow;
    result->median = (struct mark_series){series.items + first, end - first};
    result->slow_ns = mean_length(result->slow);
    result->median_ns = mean_length(result->median);
}

static int compare_extra(const void *left, const void *right)
{
    const struct extra_work *a = left, *b = right;
    return COMPARE(b->slow_ns - b->median_ns, a->slow_ns - a->median_ns);
}

void query_slow_marks(const struct query *query, enum mark_type type, struct mark_series series,
                      double percent, struct slow_marks *result)
{
    const struct store *store = query->store;
    *result = (struct slow_marks){0};
    struct query_metric metric;
    if (series.count)
        choose_marks(series, percent, result);
    if (!result->slow.count || !query_find_time_metric(query, &metric))
        return;

    AUTO_FREE function_id *owners = xcalloc(stack_end(store), sizeof *owners);
    struct activity_gathering gathering = {.store = store, .type = type, .owner_of_stack = owners};
    AUTO(vector_free) struct mark_windows slow = {0}, median = {0};
    find_windows(&gathering, result->slow, &slow);
    find_windows(&gathering, result->median, &median);
    table_for_each (sample, sample, store) {
        struct amount amount;
        if (!query_weigh(query, &metric, sample, &amount))
            continue;
        add_sample(&gathering, &slow, true, sample, amount);
        add_sample(&gathering, &median, false, sample, amount);
    }

    double slows = (double)slow.count, medians = (double)median.count;
    vector_for_each (activity, &gathering.activities) {
        struct extra_work work = activity->work;
        work.slow_ns = activity->slow.weight / slows;
        work.median_ns = activity->median.weight / medians;
        double error = sqrt(activity->slow.variance / (slows * slows) +
                            activity->median.variance / (medians * medians));
        if (work.slow_ns - work.median_ns >
            fmax(1.96 * error, 0.02 * (result->slow_ns - result->median_ns)))
            vector_push(&result->extra, work);
    }
    vector_sort(&result->extra, compare_extra);
    string_map_free(&gathering.index);
    vector_free(&gathering.activities);
}

void slow_marks_free(struct slow_marks *result)
{
    vector_free(&result->extra);
}
