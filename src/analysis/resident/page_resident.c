/* The resident size over time, of the selected run in which it was greatest. */
#include "analysis/resident/leads.h"
#include "query/resident/sizes.h"
#include "table/json.h"
#include "table/page/plot.h"

#include <math.h>

/* Sets the most that each bin saw, and returns the most of all. */
static double fill_bins(const struct query *query, run_id run, const struct time_bins *bins,
                        double *bytes)
{
    AUTO(vector_free) struct resident_points points = {0};
    query_resident_sizes(query, run, 0, &points);
    uint64_t wall_ns = run_at(query->store, run)->wall_ns;
    double end = wall_ns ? time_bins_place(bins, wall_ns) : INFINITY, held = 0, most = 0;
    size_t at = 0;
    for (; at < points.count && points.items[at].time_ns < bins->from_ns; at++)
        held = (double)points.items[at].bytes;
    for (size_t bin = 0; bin < bins->count; bin++) {
        bytes[bin] = (double)bin < end ? held : 0;
        for (;
             at < points.count && time_bins_place(bins, points.items[at].time_ns) < (double)bin + 1;
             at++) {
            bytes[bin] = fmax(bytes[bin], (double)points.items[at].greatest_bytes);
            held = (double)points.items[at].bytes;
        }
        most = fmax(most, bytes[bin]);
    }
    return most;
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    const struct query *query = request->query;
    struct time_bins bins = plot_bins(request);
    AUTO_FREE double *bytes = xcalloc(bins.count, sizeof *bytes);
    run_id largest = 0;
    double most = 0;
    for (run_id run = 1; run < run_end(query->store); run++) {
        double own = query_keeps_run(query, run) ? fill_bins(query, run, &bins, bytes) : 0;
        largest = own > most ? run : largest;
        most = fmax(most, own);
    }
    fill_bins(query, largest, &bins, bytes);
    AUTO(result_free) struct result words = {0};
    resident_lead_death(query, &words);
    resident_lead_growth(query, &words);
    json_put(answer, "leads", json_of_strings(&words.leads));
    json_put(answer, "run", json_integer(largest));
    json_put(answer, "most", json_of_number(most));
    json_put(answer, "window",
             json_pack("[oo]", json_of_number((double)bins.from_ns),
                       json_of_number((double)bins.to_ns)));
    json_t *list = json_put(answer, "bytes", json_array());
    for (size_t bin = 0; bin < bins.count; bin++)
        json_array_append_new(list, json_of_number(bytes[bin]));
    return NULL;
}

const struct plot page_resident = {"resident", build};
