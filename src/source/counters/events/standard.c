#include "source/counters/events/standard.h"

#include "source/counters/events/names.h"
#include "source/counters/sampling.h"

#define RATIO_EVENTS "cycles,instructions,cache-references,cache-misses,branches,branch-misses"
#define TOPDOWN_EVENTS "topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound"

static const char *topdown_group(const struct pmus *pmus)
{
    /* Since Ice Lake the four are fractions of "slots", which must lead their group. */
    if (pmus_cores_offer(pmus, "topdown-retiring"))
        return pmus_cores_offer(pmus, "slots") ? "{slots," TOPDOWN_EVENTS "}"
                                               : "{" TOPDOWN_EVENTS "}";
    if (pmus_cores_offer(pmus, "topdown-total-slots") &&
        pmus_cores_offer(pmus, "topdown-slots-issued"))
        return "{topdown-total-slots,topdown-slots-issued,topdown-slots-retired,"
               "topdown-fetch-bubbles,topdown-recovery-bubbles}";
    return NULL;
}

static struct error *add_defaults(const struct pmus *pmus, const char *list,
                                  struct counters *counters)
{
    size_t first = counters->count;
    TRY(counters_parse(pmus, list, counters));
    for (size_t i = first; i < counters->count; i++)
        counters->items[i].by_default = true;
    return NULL;
}

struct error *counters_add_standard(const struct pmus *pmus, struct counters *counters)
{
    bool user_chose = counters->count;
    TRY(add_defaults(pmus, "task-clock", counters));
    /* A counter starts later than the kernel's accounts, so these agree only from one source. */
    if (counters_find(counters, "page-faults") || counters_find(counters, "faults"))
        TRY(add_defaults(pmus, "minor-faults,major-faults", counters));
    if (user_chose)
        return NULL;
    TRY(add_defaults(pmus,
                     RATIO_EVENTS ",LLC-loads,LLC-load-misses,node-loads,node-load-misses,"
                                  "dTLB-load-misses,iTLB-load-misses",
                     counters));
    const char *topdown = topdown_group(pmus);
    return topdown ? add_defaults(pmus, topdown, counters) : NULL;
}

struct error *counters_add_automatic(const struct pmus *pmus, struct counters *counters)
{
    if (!pmus->core_count)
        return NULL;
    /* The user's own events keep the counters, but a load's latency means little without cycles. */
    bool needs_counters = false, needs_cycles = false;
    vector_for_each (counter, counters) {
        needs_counters |=
            counter->encodings.count && encoding_is_hardware(counter->encodings.items);
        needs_cycles |= counter_samples_memory(counter);
    }
    if (needs_counters || needs_cycles)
        return needs_cycles ? add_defaults(pmus, "cycles", counters) : NULL;
    TRY(add_defaults(pmus, RATIO_EVENTS, counters));
    return pmus_cores_offer(pmus, "mem-loads") ? add_defaults(pmus, "mem-loads", counters) : NULL;
}
