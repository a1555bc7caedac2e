/* The heap over time, in layers by the lines that hold most. */
#include "analysis/memory/curve.h"
#include "base/system/file.h"
#include "table/page/plot.h"

static json_t *holder_json(const struct store *store, const struct heap_curve *curve, size_t index)
{
    const struct site *site = site_at(store, curve->chosen.items[index]->site);
    AUTO_FREE char *place =
        site->line ? xformat("%s:%u", path_base(text_at(store, site->file)), site->line) : NULL;
    json_t *bytes = json_array();
    for (size_t bin = 0; bin < curve->bin_count; bin++)
        json_array_append_new(
            bytes, json_of_number(curve->bytes_of_chosen[index * curve->bin_count + bin]));
    return json_pack("{so so so}", "name", json_of_text(function_name(store, site->function)),
                     "place", json_of_text(place), "bytes", bytes);
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    const struct query *query = request->query;
    const struct heap_history *history = query_largest_history(query);
    if (!history)
        return heap_not_sampled(query->store, "heap");
    struct time_bins bins = plot_bins(request);
    AUTO(heap_curve_free)
    struct heap_curve curve = {bins.from_ns, bins.to_ns, .bin_count = bins.count};
    heap_curve_fill(&curve, query, history, (size_t)request->lanes);
    json_put(answer, "run", json_integer(history->run));
    json_put(answer, "window",
             json_pack("[oo]", json_of_number((double)bins.from_ns),
                       json_of_number((double)bins.to_ns)));
    json_put(answer, "peak",
             json_pack("{so so}", "time", json_of_number((double)history->peak_ns), "bytes",
                       json_of_number(history->peak_bytes)));
    json_t *total = json_put(answer, "total", json_array());
    for (size_t bin = 0; bin < bins.count; bin++)
        json_array_append_new(total, json_of_number(curve.bins[bin].bytes));
    json_t *holders = json_put(answer, "holders", json_array());
    for (size_t i = 0; i < curve.chosen.count; i++)
        json_array_append_new(holders, holder_json(query->store, &curve, i));
    return NULL;
}

const struct plot page_heap = {"heap", build};
