#include "analysis/marks/mark_tables.h"
#include "query/numbers.h"
#include "table/summary_part.h"

static void add(const struct query *query, struct result *summary)
{
    const struct store *store = query->store;
    AUTO(vector_free) struct marks marks = {0};
    marks_select(query, MARK_FRAME, &marks);
    struct mark_series series = marks_main_series(store, &marks);
    if (!series.count || mark_is_openmp(store, series.items))
        return;
    struct result *section = result_section(summary, "frames", "Frames");
    const struct marks main_ones = {marks.items + (series.items - marks.items), series.count, 0};
    mark_table(section, store, MARK_FRAME, &main_ones);

    AUTO(slow_marks_free) struct slow_marks slow = {0};
    query_slow_marks(query, MARK_FRAME, series, 0, &slow);
    if (!slow.extra.count)
        return;
    AUTO_FREE char *what = extra_work_describe(store, slow.extra.items);
    result_note(section, "A slow one (%zu of them) spends %s more in %s.", slow.slow.count,
                number_time(slow.extra.items->slow_ns - slow.extra.items->median_ns).text, what);
}

const struct summary_part summary_frames = {.order = 45, .add = add};
