#include "analysis/costs/ratios.h"

#include "process/events/generic_events.h"
#include "store/tables/counters/memory_access.h"

#include <math.h>
#include <string.h>

const struct ratio_definition ratio_definitions[RATIO_COUNT] = {
    [RATIO_CPI] = {"cpi", "CPI", "cycles", "instructions", false, 1.5},
    [RATIO_CACHE_MISSES] = {"cache_miss_pct", "Cache miss", "cache-misses", "cache-references",
                            true, 30},
    [RATIO_BRANCH_MISSES] = {"branch_miss_pct", "Branch miss", "branch-misses", "branches", true,
                             5},
    [RATIO_DATA_WAIT] = {"data_wait_pct", "Data wait", METRIC_LOAD_LATENCY, "cycles", true, 30},
};

static bool is_event(const char *metric, const char *event)
{
    AUTO_FREE char *meaning = event_name_meaning(metric);
    return strcmp(meaning, event) == 0;
}

bool ratio_find_metrics(const struct query *query, enum ratio_kind kind,
                        struct query_metric *numerator, struct query_metric *denominator)
{
    const struct store *store = query->store;
    table_for_each (above, metric, store) {
        const char *above_name = text_at(store, above->name);
        if (!is_event(above_name, ratio_definitions[kind].numerator))
            continue;
        table_for_each (below, metric, store) {
            const char *below_name = text_at(store, below->name);
            if (is_event(below_name, ratio_definitions[kind].denominator) &&
                event_names_share_modes(above_name, below_name))
                return query_find_metric(query, above_name, numerator) &&
                       query_find_metric(query, below_name, denominator);
        }
    }
    return false;
}

static double relative_variance(struct amount amount)
{
    return amount.weight > 0 ? amount.variance / (amount.weight * amount.weight) : 0;
}

struct ratio ratio_of(enum ratio_kind kind, struct amount numerator, struct amount denominator)
{
    const struct ratio_definition *definition = &ratio_definitions[kind];
    /* No instruction runs in no cycles: that is only a lack of samples. */
    if (denominator.weight <= 0 || (kind == RATIO_CPI && numerator.weight <= 0))
        return (struct ratio){.value = NAN};

    struct ratio ratio = {.value = numerator.weight / denominator.weight};
    if (definition->is_percent)
        ratio.value = LESSER(100 * ratio.value, 100);
    bool counted = !denominator.count && !numerator.count;
    ratio.thin = !counted && LESSER(numerator.count, denominator.count) < RATIO_THIN_SAMPLES;
    double deviation = sqrt(relative_variance(numerator) + relative_variance(denominator));
    ratio.suspicious = !ratio.thin && ratio.value * exp(-1.96 * deviation) > definition->poor;
    return ratio;
}

void ratios_build(struct ratios *ratios, const struct query *query, frame_key *key, void *context)
{
    *ratios = (struct ratios){0};
    for (enum ratio_kind kind = 0; kind < RATIO_COUNT; kind++) {
        struct query_metric numerator, denominator;
        ratios->has[kind] = ratio_find_metrics(query, kind, &numerator, &denominator);
        if (!ratios->has[kind])
            continue;
        query_tree(query, &numerator, key, context, &ratios->numerators[kind]);
        query_tree(query, &denominator, key, context, &ratios->denominators[kind]);
    }
}

void ratios_free(struct ratios *ratios)
{
    for (enum ratio_kind kind = 0; kind < RATIO_COUNT; kind++) {
        call_tree_free(&ratios->numerators[kind]);
        call_tree_free(&ratios->denominators[kind]);
    }
}

static struct amount amount_at(const struct call_tree *tree, uint64_t key, bool inclusive)
{
    const struct group *group = call_tree_group(tree, key);
    return !group ? (struct amount){0} : inclusive ? group->total : group->self;
}

struct ratio ratios_at(const struct ratios *ratios, enum ratio_kind kind, uint64_t key,
                       bool inclusive)
{
    if (!ratios->has[kind])
        return (struct ratio){.value = NAN};
    return ratio_of(kind, amount_at(&ratios->numerators[kind], key, inclusive),
                    amount_at(&ratios->denominators[kind], key, inclusive));
}

struct ratio ratios_overall(const struct ratios *ratios, enum ratio_kind kind)
{
    if (!ratios->has[kind])
        return (struct ratio){.value = NAN};
    return ratio_of(kind, call_tree_total(&ratios->numerators[kind]),
                    call_tree_total(&ratios->denominators[kind]));
}
