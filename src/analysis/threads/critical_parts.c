#include "analysis/threads/critical_parts.h"

#include "analysis/critical/parts.h"
#include "base/hash.h"
#include "query/sums/recent.h"

#include <string.h>

/* Waits of one thread at one stack, for a core or for anything else. */
static uint64_t wait_key(const struct store *store, const struct sample *sample)
{
    return hash_mix(hash_mix(0, map_key_pair(sample->thread, sample->stack)),
                    measure_at(store, sample->measure)->wait == WAIT_RUNNABLE);
}

/* Of the waits with one wait_key(). */
struct wait_sum {
    uint64_t path_ns, all_ns;
};

struct wait_sums {
    struct VECTOR(struct wait_sum) list; /* from index 1 */
    struct map index;
    struct recent_samples recent; /* each holds an index plus one */
};

static void wait_sums_free(struct wait_sums *sums)
{
    vector_free(&sums->list);
    map_free(&sums->index);
}

/* Each wait gets the part that the path has of all the waits like it. */
static void spread_over_waits(const struct timeline *timeline, float *parts,
                              const struct wait_list *blocked, struct wait_sums *sums)
{
    const struct store *store = timeline->store;
    struct summed_wait {
        sample_id id;
        uint32_t sum;
    };
    AUTO(vector_free) struct VECTOR(struct summed_wait) waits = {0};
    bool any_spins = memchr(timeline->graph.spins, true, stack_end(store));
    for (size_t i = 0; i < (any_spins ? sample_end(store) - 1 : blocked->count); i++) {
        sample_id id = any_spins ? (sample_id)i + 1 : blocked->items[i];
        const struct sample *sample = sample_at(store, id);
        uint32_t *known = recent_value(&sums->recent, sample);
        if (!*known) {
            metric_id metric = measure_at(store, sample->measure)->metric;
            bool is_wait = metric == timeline->wait ||
                           (metric == timeline->cpu && timeline->graph.spins[sample->stack]);
            *known = 1 + (is_wait ? (uint32_t)map_value(&sums->index, wait_key(store, sample)) : 0);
        }
        if (*known == 1)
            continue;
        sums->list.items[*known - 1].all_ns += sample->weight;
        vector_push(&waits, (struct summed_wait){id, *known - 1});
    }
    vector_for_each (wait, &waits) {
        double path_ns = (double)sums->list.items[wait->sum].path_ns;
        double all_ns = (double)sums->list.items[wait->sum].all_ns;
        parts[wait->id] = (float)(path_ns / GREATER(all_ns, path_ns / 2));
    }
}

/* The path says which of the cpu samples are on it. Of waits it says only how much. */
float *critical_parts_find(const struct timeline *timeline, const struct wait_list *waits)
{
    const struct store *store = timeline->store;
    AUTO(critical_path_free) struct critical_path path;
    critical_path_find(&path, &timeline->graph);
    AUTO(vector_free) struct path_shares shares = {0};
    float *parts = xcalloc(sample_end(store), sizeof(float));
    critical_path_find_parts(&path, &timeline->graph, parts, &shares);
    AUTO(wait_sums_free) struct wait_sums sums = {0};
    vector_push(&sums.list, (struct wait_sum){0});
    vector_for_each (share, &shares) {
        if (share->sample.stack && share->sample.weight) {
            struct map_entry *entry = map_insert(&sums.index, wait_key(store, &share->sample));
            if (!entry->value) {
                entry->value = sums.list.count;
                vector_push(&sums.list, (struct wait_sum){0});
            }
            sums.list.items[entry->value].path_ns += share->sample.weight;
        }
    }
    if (sums.index.count)
        spread_over_waits(timeline, parts, waits, &sums);
    return parts;
}
