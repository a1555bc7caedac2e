#include "table/page/plot.h"

#include "query/select/ranges.h"
#include "store/tables/page/part.h"

enum {
    LONGEST_PATH = 1 << 21
};

void plot_path(const struct plot_request *request, struct plot_path *path)
{
    for (char *at = (char *)request->path; at && *at >= '0' && *at <= '9'; at += *at == '.') {
        uint32_t step = (uint32_t)strtoul(at, &at, 10);
        unsigned long times = *at == '*' ? strtoul(at + 1, &at, 10) : 1;
        for (; times && path->count < LONGEST_PATH; times--)
            vector_push(path, step);
    }
}

static uint64_t profile_end_ns(const struct store *store)
{
    uint64_t end = 1;
    bool all_timed = true;
    table_for_each (run, run, store) {
        end = GREATER(end, run->wall_ns);
        all_timed &= run->wall_ns && run->finished;
    }
    if (!all_timed)
        table_for_each (sample, sample, store)
            end = GREATER(end, sample->time_ns +
                                   (measure_at(store, sample->measure)->wait ? sample->weight : 1));
    return end;
}

struct time_bins profile_bins(const struct store *store, size_t count)
{
    struct time_bins bins = {0, profile_end_ns(store), count};
    table_for_each (window, kept_window, store)
        if (window->end_ns) {
            bins.from_ns = window->start_ns;
            bins.to_ns = GREATER(LESSER(bins.to_ns, window->end_ns), bins.from_ns + 1);
        }
    return bins;
}

struct time_bins plot_bins(const struct plot_request *request)
{
    struct time_range window = query_window(request->query);
    if (window.end_ns == UINT64_MAX)
        window.end_ns = GREATER(profile_end_ns(request->query->store), window.start_ns + 1);
    return (struct time_bins){window.start_ns, window.end_ns, (size_t)GREATER(request->bins, 1)};
}
