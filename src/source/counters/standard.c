#include "source/counters/standard.h"

#include "source/counters/names.h"

#include <string.h>

#define RATIO_EVENTS "cycles,instructions,cache-references,cache-misses,branches,branch-misses"
#define TOPDOWN_EVENTS "topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound"

/* An event that counts for both threads of a core cannot be told apart by program. */
static bool cores_offer(const struct pmus *pmus, const char *event)
{
    vector_for_each (pmu, &pmus->all) {
        AUTO_FREE char *terms = pmu->is_core ? pmu_event_file(pmu, event, "") : NULL;
        if (terms && !strstr(terms, "any=1"))
            return true;
    }
    return false;
}

static const char *topdown_group(const struct pmus *pmus)
{
    /* Since Ice Lake the four are fractions of "slots", which must lead their group. */
    if (cores_offer(pmus, "topdown-retiring"))
        return cores_offer(pmus, "slots") ? "{slots," TOPDOWN_EVENTS "}" : "{" TOPDOWN_EVENTS "}";
    if (cores_offer(pmus, "topdown-total-slots") && cores_offer(pmus, "topdown-slots-issued"))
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
    TRY(add_defaults(pmus, RATIO_EVENTS, counters));
    return cores_offer(pmus, "mem-loads") ? add_defaults(pmus, "mem-loads", counters) : NULL;
}
