#include "analysis/parallel/regions.h"

#include "analysis/parallel/region_samples.h"
#include "base/clock.h"

#include <math.h>

/* A phase this long rests on several samples. A shorter one may stand for many quick regions. */
#define SURE_PHASE_NS (4 * MILLISECOND)

/* From `start_ns` on, a process's forking thread was in this region. */
struct phase {
    uint64_t start_ns;
    region_key region;
};

struct region_gathering {
    const struct store *store;
    const struct runtime_place *places;
    struct parallel_regions *regions;
    struct map region_of_key, member_of_thread; /* each holds an index plus one */

    /* Of the process in hand. */
    struct VECTOR(struct phase) phases;
    struct map wall_of_region; /* by index */
    struct map outside_bodies; /* by region index and worker: its struct region_thread */
};

static uint32_t region_index(struct region_gathering *gathering, region_key key)
{
    struct map_entry *entry = map_insert(&gathering->region_of_key, key);
    if (!entry->value) {
        vector_push(&gathering->regions->list, (struct parallel_region){.body = (function_id)key});
        entry->value = gathering->regions->list.count;
    }
    return (uint32_t)entry->value - 1;
}

static struct region_thread *member(struct region_gathering *gathering, uint32_t index,
                                    thread_id thread)
{
    struct parallel_region *region = &gathering->regions->list.items[index];
    struct map_entry *entry = map_insert(&gathering->member_of_thread, map_key_pair(index, thread));
    if (!entry->value) {
        vector_push(&region->threads, (struct region_thread){.thread = thread});
        entry->value = region->threads.count;
    }
    return &region->threads.items[entry->value - 1];
}

static bool is_wait(const struct region_gathering *gathering, const struct region_sample *tagged)
{
    return measure_at(gathering->store, tagged->sample->measure)->wait != WAIT_NONE;
}

static void add_time(const struct region_gathering *gathering, const struct region_sample *tagged,
                     struct region_thread *to, double time_ns)
{
    bool waits = is_wait(gathering, tagged);
    if (gathering->places[tagged->sample->stack].inside) {
        *(waits ? &to->asleep_ns : &to->spin_ns) += time_ns;
    } else {
        to->work_ns += time_ns;
        to->work_cpu_ns += waits ? 0 : time_ns;
    }
}

static void add_forker(struct region_gathering *gathering, const struct region_sample *tagged)
{
    if (!gathering->phases.count || vector_last(&gathering->phases)->region != tagged->region)
        vector_push(&gathering->phases, (struct phase){tagged->start_ns, tagged->region});
    if (!tagged->region)
        gathering->regions->serial_ns += tagged->weight;
    if (!tagged->region || !tagged->weight)
        return;
    uint32_t index = region_index(gathering, tagged->region);
    struct parallel_region *region = &gathering->regions->list.items[index];
    location_id call = gathering->places[tagged->sample->stack].call;
    region->call = location_at(gathering->store, call)->site;
    region->wall_ns += tagged->weight;
    map_insert(&gathering->wall_of_region, index)->value += (uint64_t)tagged->weight;
    add_time(gathering, tagged, member(gathering, index, tagged->sample->thread), tagged->weight);
}

static void add_in_phase(struct region_gathering *gathering, const struct region_sample *tagged,
                         region_key region, double time_ns)
{
    if (!region || (tagged->region && region != tagged->region))
        return;
    uint32_t index = region_index(gathering, region);
    thread_id thread = tagged->sample->thread;
    if (gathering->places[tagged->sample->stack].body) {
        add_time(gathering, tagged, member(gathering, index, thread), time_ns);
        return;
    }
    struct map_entry *entry = map_insert(&gathering->outside_bodies, map_key_pair(index, thread));
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct region_thread));
    add_time(gathering, tagged, entry->pointer, time_ns);
}

/* `first` is the phase in which the sample begins. */
static void add_worker(struct region_gathering *gathering, const struct region_sample *tagged,
                       size_t first)
{
    const struct runtime_place *place = &gathering->places[tagged->sample->stack];
    if (!place->entry || !tagged->weight)
        return;
    if (!place->body && !is_wait(gathering, tagged))
        gathering->regions->serial_spin_ns += tagged->weight;
    /* A wait for a core has the stack of the next sample, which may lie in the next region. */
    bool for_core = measure_at(gathering->store, tagged->sample->measure)->wait == WAIT_RUNNABLE;
    if (tagged->region && (!for_core || !gathering->phases.count)) {
        add_in_phase(gathering, tagged, tagged->region, tagged->weight);
        return;
    }
    const struct phase *phases = gathering->phases.items;
    uint64_t length = tagged->sample->weight, end_ns = tagged->start_ns + length;
    for (size_t i = first; i < gathering->phases.count && phases[i].start_ns < end_ns; i++) {
        uint64_t from = GREATER(phases[i].start_ns, tagged->start_ns);
        uint64_t to =
            i + 1 < gathering->phases.count ? LESSER(phases[i + 1].start_ns, end_ns) : end_ns;
        bool is_sure = i + 1 == gathering->phases.count ||
                       phases[i + 1].start_ns - phases[i].start_ns >= SURE_PHASE_NS;
        add_in_phase(gathering, tagged,
                     is_sure || !tagged->region ? phases[i].region : tagged->region,
                     tagged->weight * (double)(to - from) / (double)length);
    }
}

/* A worker's stack at the closing barrier does not name the region, and regions may be far shorter
 * than the time between samples. So the amount is what remains of the wall time, and the samples
 * say only how it divides into spinning and sleeping. */
static void add_closing_barriers(struct region_gathering *gathering)
{
    map_for_each (entry, &gathering->outside_bodies) {
        AUTO_FREE struct region_thread *seen = entry->pointer;
        uint32_t index = (uint32_t)(entry->key >> 32);
        if (!seen->spin_ns && !map_find(&gathering->member_of_thread, entry->key))
            continue;
        struct region_thread *thread = member(gathering, index, (thread_id)entry->key);
        double rest = (double)map_value(&gathering->wall_of_region, index) - thread->work_ns -
                      thread->spin_ns - thread->asleep_ns;
        double scale = fmax(rest, 0) / fmax(seen->spin_ns + seen->asleep_ns, 1);
        thread->spin_ns += scale * seen->spin_ns;
        thread->asleep_ns += scale * seen->asleep_ns;
        gathering->regions->serial_spin_ns -= scale * seen->spin_ns;
    }
    map_free(&gathering->outside_bodies);
    map_free(&gathering->wall_of_region);
}

static void add_process(struct region_gathering *gathering, const struct region_sample *first,
                        const struct region_sample *end)
{
    gathering->phases.count = 0;
    for (const struct region_sample *tagged = first; tagged < end; tagged++)
        if (tagged->forks)
            add_forker(gathering, tagged);
    size_t phase = 0;
    for (const struct region_sample *tagged = first; tagged < end; tagged++) {
        while (phase + 1 < gathering->phases.count &&
               gathering->phases.items[phase + 1].start_ns <= tagged->start_ns)
            phase++;
        if (!tagged->forks)
            add_worker(gathering, tagged, phase);
    }
    add_closing_barriers(gathering);
}

static int compare_threads(const void *left, const void *right)
{
    const struct region_thread *a = left, *b = right;
    return COMPARE(a->thread, b->thread);
}

static void add_up(struct parallel_region *region)
{
    double most = 0;
    vector_sort(&region->threads, compare_threads);
    vector_for_each (thread, &region->threads) {
        region->total.work_ns += thread->work_ns;
        region->total.work_cpu_ns += thread->work_cpu_ns;
        region->total.spin_ns += thread->spin_ns;
        region->total.asleep_ns += thread->asleep_ns;
        most = fmax(most, thread->work_ns);
    }
    region->imbalance =
        most > 0 ? 1 - region->total.work_ns / (double)region->threads.count / most : NAN;
}

static int compare_regions(const void *left, const void *right)
{
    const struct parallel_region *a = left, *b = right;
    return COMPARE(b->wall_ns, a->wall_ns);
}

void query_regions(const struct query *query, struct parallel_regions *regions)
{
    *regions = (struct parallel_regions){0};
    AUTO_FREE struct runtime_place *places = runtime_places(query->store, ORIGIN_OPENMP);
    if (!places)
        return;
    AUTO(vector_free) struct region_samples samples = {0};
    find_region_samples(query, places, &samples);

    struct region_gathering gathering = {
        .store = query->store, .places = places, .regions = regions};
    for (size_t first = 0, end = 0; first < samples.count; first = end) {
        while (end < samples.count && samples.items[end].process == samples.items[first].process)
            end++;
        add_process(&gathering, samples.items + first, samples.items + end);
    }
    map_free(&gathering.region_of_key);
    map_free(&gathering.member_of_thread);
    vector_free(&gathering.phases);

    size_t kept = 0;
    vector_for_each (region, &regions->list) {
        add_up(region);
        if (region->threads.count)
            regions->list.items[kept++] = *region;
    }
    regions->list.count = kept;
    vector_sort(&regions->list, compare_regions);
    regions->serial_spin_ns = fmax(regions->serial_spin_ns, 0);
}

void regions_free(struct parallel_regions *regions)
{
    vector_for_each (region, &regions->list)
        vector_free(&region->threads);
    vector_free(&regions->list);
}

/* GCC calls a body "solve._omp_fn.0". LLVM's ".omp_outlined." leaves only the fork to tell. */
char *region_name(const struct store *store, const struct parallel_region *region)
{
    const char *body = function_name(store, region->body), *suffix = strstr(body, "._omp_fn.");
    if (suffix)
        return xstrndup(body, (size_t)(suffix - body));
    return xstrdup(region->call ? function_name(store, site_at(store, region->call)->function)
                                : body);
}

struct site region_directive(const struct store *store, const struct parallel_region *region)
{
    const struct function *body = function_at(store, region->body);
    return body->line ? (struct site){.file = body->file, .line = body->line}
                      : *site_at(store, region->call);
}
