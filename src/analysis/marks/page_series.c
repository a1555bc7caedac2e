/* The frames or tasks of one name: how many had each length, and their lengths in order of time.
 * `name` is "frame:NAME" or "task:NAME". */
#include "base/text/lines.h"
#include "query/select/marks.h"
#include "table/page/plot.h"

#include <math.h>

enum {
    LENGTH_CLASSES = 60
};

/* 1, 2 or 5 times a power of ten. */
static double round_step(double rough)
{
    double power = pow(10, floor(log10(fmax(rough, 1))));
    return power * (power >= rough ? 1 : 2 * power >= rough ? 2 : 5 * power >= rough ? 5 : 10);
}

static void add_distribution(struct mark_series series, json_t *answer)
{
    double step = round_step((double)mark_series_percentile(series, 100) / LENGTH_CLASSES);
    json_put(answer, "step", json_of_number(step));
    json_t *counts = json_put(answer, "counts", json_array());
    for (size_t at = 0, first = 0; at < series.count; first = at) {
        while (at < series.count &&
               (double)series.items[at].length_ns < step * (double)(json_array_size(counts) + 1))
            at++;
        json_array_append_new(counts, json_integer((json_int_t)(at - first)));
    }
}

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const struct mark *)left)->start_ns, ((const struct mark *)right)->start_ns);
}

/* Where there are more than bins, each is the longest of several. */
static void add_in_order(struct mark_series series, size_t bins, json_t *answer)
{
    AUTO_FREE struct mark *marks = xmemdup(series.items, series.count * sizeof *marks);
    qsort(marks, series.count, sizeof *marks, by_start);
    size_t stride = (series.count + bins - 1) / bins;
    json_put(answer, "stride", json_integer((json_int_t)stride));
    json_t *list = json_put(answer, "marks", json_array());
    for (size_t first = 0; first < series.count; first += stride) {
        const struct mark *longest = &marks[first];
        for (size_t i = first; i < LESSER(first + stride, series.count); i++)
            longest = marks[i].length_ns > longest->length_ns ? &marks[i] : longest;
        json_array_append_new(list,
                              json_pack("{si si sI sI}", "number", longest->number, "thread",
                                        longest->thread, "start", (json_int_t)longest->start_ns,
                                        "length", (json_int_t)longest->length_ns));
    }
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    const char *name = request->name ? strchr(request->name, ':') : NULL;
    if (!name)
        return error_new("which frames or tasks?");
    AUTO(vector_free) struct marks marks = {0};
    marks_select(request->query, text_starts_with(request->name, "task") ? MARK_TASK : MARK_FRAME,
                 &marks);
    for (struct mark_series series = {0}; marks_next_series(&marks, &series);)
        if (!strcmp(text_at(request->query->store, series.items->name), name + 1)) {
            add_distribution(series, answer);
            add_in_order(series, (size_t)GREATER(request->bins, 1), answer);
            return NULL;
        }
    return error_new("the selection has no such frames or tasks");
}

const struct plot page_series = {"series", build};
