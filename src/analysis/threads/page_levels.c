/* The rows of --view concurrency, without its table of functions, which takes far longer. */
#include "analysis/threads/concurrency.h"
#include "query/memo.h"
#include "table/page/plot.h"

static bool keeps_all_threads(const struct query *query)
{
    for (thread_id id = 1; id < thread_end(query->store); id++)
        if (!query_keeps_thread(query, id))
            return false;
    return true;
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    const struct query *query = request->query;
    AUTO(timeline_free) struct timeline own = {0};
    void **lasting = keeps_all_threads(query) ? memo_place(query->store, "levels", 0) : NULL;
    if (!lasting)
        timeline_build_selected(&own, query);
    else if (!*lasting)
        timeline_build_selected(*lasting = xmalloc(sizeof own), query);
    AUTO(concurrency_free) struct concurrency concurrency = {0};
    query_concurrency(query, lasting ? *lasting : &own, &concurrency);
    json_t *times = json_put(answer, "times", json_array());
    vector_for_each (time, &concurrency.time_at)
        json_array_append_new(times, json_of_number(*time));
    while (concurrency.time_at.count && json_array_size(times) <= concurrency.cores)
        json_array_append_new(times, json_integer(0));
    json_put(answer, "elapsed", json_of_number(concurrency.elapsed_ns));
    json_put(answer, "mean", json_of_number(concurrency.mean));
    json_put(answer, "cores", concurrency.cores ? json_integer(concurrency.cores) : json_null());
    return NULL;
}

const struct plot page_levels = {"levels", build};
