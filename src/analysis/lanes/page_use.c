/* CPU use over the whole run, and which bins of it the query keeps. */
#include "analysis/lanes/activity.h"
#include "query/select/ranges.h"

#include <math.h>

/* Ranks run at once, and other runs one after another. */
static double count_jobs(const struct query *query)
{
    AUTO(map_free) struct map runs_of_rank = {0};
    uint64_t plain = 0, ranked = 0;
    for (run_id id = 1; id < run_end(query->store); id++) {
        const struct run *run = run_at(query->store, id);
        if (!query_keeps_run(query, id))
            continue;
        uint64_t count = run->has_rank ? ++map_insert(&runs_of_rank, run->rank)->value : 0;
        ranked = GREATER(ranked, count);
        plain += !run->has_rank;
    }
    return (double)GREATER(plain + ranked, 1);
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    const struct query *query = request->query;
    const struct store *store = query->store;
    struct time_bins window = plot_bins(request), bins = profile_bins(store, window.count);
    AUTO_FREE uint32_t *rows = xcalloc(thread_end(store), sizeof *rows);
    for (thread_id id = 1; id < thread_end(store); id++)
        rows[id] = query_keeps_thread(query, id) ? 0 : NO_ROW;
    AUTO_FREE struct activity_bin *use = activity_of(store, &bins, rows, 1);
    float jobs = (float)count_jobs(query);
    for (size_t bin = 0; bin < bins.count; bin++)
        use[bin] = (struct activity_bin){use[bin].running / jobs, use[bin].ready / jobs, 0};

    AUTO_FREE char *kept = xcalloc(bins.count + 1, 1);
    memset(kept, '0', bins.count);
    for (run_id id = 1; id < run_end(store); id++) {
        AUTO(vector_free) struct time_ranges ranges = {0};
        query_kept_ranges(query, id, &ranges);
        vector_for_each (range, &ranges) {
            double end = fmin(time_bins_place(&bins, range->end_ns), (double)bins.count);
            for (size_t bin = (size_t)fmin(time_bins_place(&bins, range->start_ns), end);
                 (double)bin < end; bin++)
                kept[bin] = '1';
        }
    }
    json_put(answer, "activity", activity_json(use, bins.count));
    json_put(answer, "kept", json_string(kept));
    json_put(answer, "jobs", json_of_number(jobs));
    json_put(answer, "window",
             json_pack("[oo]", json_of_number((double)window.from_ns),
                       json_of_number((double)window.to_ns)));
    return NULL;
}

const struct plot page_use = {"use", build};
