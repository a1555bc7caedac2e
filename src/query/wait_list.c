#include "query/wait_list.h"

#include "query/cache.h"
#include "query/memo.h"

void wait_list_find(struct wait_list *waits, const struct store *store)
{
    metric_id wait = metric_find(store, METRIC_WAIT);
    AUTO_FREE bool *is_wait = xcalloc(measure_end(store), sizeof *is_wait);
    for (measure_id id = 1; id < measure_end(store); id++)
        is_wait[id] = measure_at(store, id)->wait || measure_at(store, id)->metric == wait;
    const struct sample *samples = sample_at(store, 0);
    sample_id end = sample_end(store), *ids = xrealloc(NULL, end, sizeof *ids);
    size_t count = 0;
    for (sample_id id = 1; id < end; id++) {
        ids[count] = id;
        count += is_wait[samples[id].measure];
    }
    *waits = (struct wait_list){xrealloc(ids, count, sizeof *ids), count, count};
}

static void release(void *waits)
{
    vector_free(waits);
    free(waits);
}

const struct wait_list *query_wait_list(const struct query *query)
{
    void **place = memo_place(query->store, "waits", 0) ?: query_place(query, release);
    if (!*place)
        wait_list_find(*place = xmalloc(sizeof(struct wait_list)), query->store);
    return *place;
}
