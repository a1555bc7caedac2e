#include "analysis/parallel/region_samples.h"

#include "base/sort.h"
#include "base/text/lines.h"

enum role {
    ROLE_NONE,
    ROLE_WORKER,
    ROLE_FORKER,
};

static bool is_fork(const struct store *store, const struct runtime_place *place)
{
    if (!place->entry || !place->call)
        return false;
    /* omp_get_wtime(), __kmpc_global_thread_num() and the like are called outside any region. */
    const char *name = function_name(store, place->entry);
    return !text_starts_with(name, "omp_") &&
           (!text_starts_with(name, "__kmpc_") || strstr(name, "fork"));
}

static int compare_samples(const void *left, const void *right, void *context)
{
    (void)context;
    const struct region_sample *a = left, *b = right;
    return a->process != b->process ? COMPARE(a->process, b->process)
                                    : COMPARE(a->start_ns, b->start_ns);
}

static void gather(const struct query *query, const struct runtime_place *places, const bool *forks,
                   struct region_samples *samples)
{
    const struct store *store = query->store;
    struct query_metric metric;
    if (!query_find_time_metric(query, &metric))
        return;
    AUTO_FREE enum role *roles = xcalloc(thread_end(store), sizeof *roles);
    table_for_each (sample, sample, store) {
        const struct runtime_place *place = &places[sample->stack];
        if (place->entry && roles[sample->thread] != ROLE_FORKER)
            roles[sample->thread] = forks[sample->stack] ? ROLE_FORKER : ROLE_WORKER;
    }
    vector_reserve(samples, sample_end(store));
    table_for_each (sample, sample, store) {
        const struct measure *measure = measure_at(store, sample->measure);
        if (!roles[sample->thread] ||
            (measure->metric != metric.stored[0] && measure->metric != metric.stored[1]))
            continue;
        struct amount amount;
        uint64_t lead =
            measure->wait == WAIT_NONE ? LESSER(sample->weight / 2, sample->time_ns) : 0;
        const struct runtime_place *place = &places[sample->stack];
        vector_push(samples,
                    (struct region_sample){
                        .sample = sample,
                        .process = thread_at(store, sample->thread)->process,
                        .start_ns = sample->time_ns - lead,
                        .weight = query_weigh(query, &metric, sample, &amount) ? amount.weight : 0,
                        .forks = roles[sample->thread] == ROLE_FORKER,
                        .region = place->body_is_task ? 0 : place->body,
                    });
    }
    vector_sort_nearly_ordered(samples, compare_samples, NULL);
}

/* A forking thread with little of the work is never sampled in the body. The workers' samples of
 * the same time then tell which body its call runs. */
static void match_calls(const struct store *store, const struct runtime_place *places,
                        const struct region_samples *samples, struct map *body_of_call)
{
    AUTO(map_free) struct map matched = {0}, votes = {0}, most_votes = {0};
    vector_for_each (tagged, samples) {
        location_id call = places[tagged->sample->stack].call;
        if (tagged->region && call && !map_find(body_of_call, call))
            map_insert(body_of_call, call)->value = tagged->region;
        if (tagged->region && call)
            map_insert(&matched, tagged->region);
    }
    const struct region_sample *forker = NULL;
    vector_for_each (tagged, samples) {
        forker = tagged->forks ? tagged : forker;
        if (!tagged->region || !forker || forker->process != tagged->process ||
            map_find(&matched, tagged->region))
            continue;
        const struct runtime_place *place = &places[forker->sample->stack];
        if (is_fork(store, place) && !map_find(body_of_call, place->call))
            map_insert(&votes, map_key_pair(place->call, (uint32_t)tagged->region))->value++;
    }
    map_for_each (vote, &votes) {
        struct map_entry *most = map_insert(&most_votes, vote->key >> 32);
        if (vote->value > most->value) {
            most->value = vote->value;
            map_insert(body_of_call, vote->key >> 32)->value = (uint32_t)vote->key;
        }
    }
}

void find_region_samples(const struct query *query, const struct runtime_place *places,
                         struct region_samples *samples)
{
    AUTO(map_free) struct map body_of_call = {0};
    AUTO_FREE bool *forks = xcalloc(stack_end(query->store), sizeof *forks);
    for (stack_id id = 1; id < stack_end(query->store); id++)
        forks[id] = is_fork(query->store, &places[id]);
    gather(query, places, forks, samples);
    match_calls(query->store, places, samples, &body_of_call);
    /* One call may run several bodies, where the fork is a tail call. The latest is taken. */
    vector_for_each (tagged, samples) {
        const struct runtime_place *place = &places[tagged->sample->stack];
        if (!forks[tagged->sample->stack])
            continue;
        struct map_entry *latest = map_insert(&body_of_call, place->call);
        if (tagged->region)
            latest->value = tagged->region;
        tagged->region = latest->value ? latest->value : map_key_pair(place->call, 0);
    }
}
