#include "analysis/causes/evidence/checks.h"

#include "analysis/causes/machine/rules.h"
#include "base/clock.h"

enum {
    SMALLEST_MISSING = 48 << 10, /* the largest level 1 */
    FEWEST_RUNS = 30,
    ANY_THREAD = 0,
};

/* Two threads ran at once if both have samples within about this time, or two periods. */
#define MOMENT_NS (10 * MILLISECOND)
/* A branch that is mispredicted less often is no evidence. */
#define LEAST_RATE 0.05
/* An estimate may be this much too high, and is then cut to the resident size. */
#define OVERSHOOT 1.25

static uint64_t moment_of(const struct store *store, thread_id thread, uint64_t time_ns)
{
    uint32_t frequency = run_at(store, thread_run(store, thread))->frequency;
    return time_ns / GREATER(MOMENT_NS, frequency ? 2 * SECOND / frequency : 0);
}

/* Who had a core when. */
struct presence {
    const struct store *store;
    struct map threads, processes; /* by row and moment: its samples; its threads that have some */
};

static void presence_free(struct presence *presence)
{
    map_free(&presence->threads);
    map_free(&presence->processes);
}

static void presence_read(struct presence *presence)
{
    const struct store *store = presence->store;
    table_for_each (sample, sample, store) {
        if (measure_at(store, sample->measure)->wait || !sample->count)
            continue;
        uint32_t moment = (uint32_t)moment_of(store, sample->thread, sample->time_ns);
        if (!map_insert(&presence->threads, map_key_pair(sample->thread, moment))->value++)
            map_insert(&presence->processes,
                       map_key_pair(thread_at(store, sample->thread)->process, moment))
                ->value++;
    }
}

static bool ran_beside(const struct presence *presence, const struct probe *probe, thread_id other)
{
    const struct store *store = presence->store;
    uint32_t moment = (uint32_t)moment_of(store, probe->thread, probe->time_ns);
    process_id process = thread_at(store, probe->thread)->process;
    return other == ANY_THREAD ? map_value(&presence->processes, map_key_pair(process, moment)) > 1
                               : map_value(&presence->threads, map_key_pair(other, moment)) > 0;
}

static bool is_borne_out(const struct presence *presence, const struct hotspot *hotspot,
                         const struct shared_line *line)
{
    vector_for_each (probe, &hotspot->probes)
        if ((*probe)->sharing_cycles && (*probe)->thread == line->thread &&
            ran_beside(presence, *probe, line->other_thread))
            return true;
    return false;
}

void hotspots_drop_lone_sharing(struct attribution *attribution)
{
    AUTO(presence_free) struct presence presence = {.store = attribution->store};
    bool has_sharing = false;
    table_for_each (probe, probe, attribution->store)
        has_sharing |= probe->sharing_cycles > 0;
    if (has_sharing)
        presence_read(&presence);
    vector_for_each (hotspot, &attribution->hotspots) {
        size_t kept = 0;
        vector_for_each (probe, &hotspot->probes)
            if (!(*probe)->sharing_cycles || ran_beside(&presence, *probe, ANY_THREAD))
                hotspot->probes.items[kept++] = *probe;
        hotspot->probes.count = kept;
        kept = 0;
        vector_for_each (line, &hotspot->shared_lines)
            if (is_borne_out(&presence, hotspot, *line))
                hotspot->shared_lines.items[kept++] = *line;
        hotspot->shared_lines.count = kept;
    }
}

uint64_t hotspot_working_set(const struct store *store, const struct hotspot *hotspot, run_id *run)
{
    const struct probe *latest = NULL;
    vector_for_each (probe, &hotspot->probes)
        if (probe_weight(*probe) > 0 && (*probe)->pattern &&
            (*probe)->working_set > SMALLEST_MISSING &&
            (!latest || (*probe)->time_ns >= latest->time_ns))
            latest = *probe;
    if (!latest)
        return 0;
    *run = thread_run(store, latest->thread);
    uint64_t resident = run_at(store, *run)->peak_memory_bytes;
    if (!resident)
        return latest->working_set;
    return (double)latest->working_set > OVERSHOOT * (double)resident
               ? 0
               : LESSER(latest->working_set, resident);
}

/* A probe notes only its worst branch, and its predictor may be cold, so the rate errs upward. No
 * real predictor does worse than to guess the more common of two ways. */
char *misprediction_rate(double misses, double runs, bool is_indirect)
{
    if (runs < FEWEST_RUNS || misses < LEAST_RATE * runs)
        return NULL;
    double rate = misses / runs;
    return xformat("%.0f%% of the time", 100 * (is_indirect ? rate : LESSER(rate, 0.5)));
}
