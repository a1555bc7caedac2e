#include "analysis/costs/cache_columns.h"

#include "store/tables/property.h"

#include <math.h>

/* False unless the profile has them all. */
static bool cache_metrics(const struct query *query, struct query_metric metrics[SIMULATED_COUNT])
{
    for (enum simulated which = 0; which < SIMULATED_COUNT; which++)
        if (!query_find_metric(query, simulated_metric(which), &metrics[which]))
            return false;
    return true;
}

void cache_columns(struct result *result, const struct query *query)
{
    static const struct column columns[] = {
        {"simulated_instruction_accesses", .type = COLUMN_COUNT},
        {"simulated_l1i_misses", "L1i miss", COLUMN_COUNT, .optional = 6},
        {"simulated_l1i_hit_pct", "L1i hit", COLUMN_PERCENT, .optional = 5},
        {"simulated_data_accesses", "Data", COLUMN_COUNT, .optional = 4},
        {"simulated_l1d_misses", "L1d miss", COLUMN_COUNT, .optional = 3},
        {"simulated_l1d_hit_pct", "L1d hit", .type = COLUMN_PERCENT},
        {"simulated_ll_misses", "LL miss", COLUMN_COUNT, .optional = 1},
        {"simulated_ll_hit_pct", "LL hit", COLUMN_PERCENT, .optional = 5},
        {"simulated_branches", .type = COLUMN_COUNT},
        {"simulated_branch_misses", "Br miss", COLUMN_COUNT, .optional = 1},
    };
    struct query_metric metrics[SIMULATED_COUNT];
    if (!cache_metrics(query, metrics))
        return;
    result_columns(result, columns, LENGTH(columns));
    const char *caches = "";
    table_for_each (property, property, query->store)
        if (strcmp(text_at(query->store, property->name), PROPERTY_SIMULATED_CACHES) == 0)
            caches = text_at(query->store, property->text);
    result_note(result,
                "Cache and branch figures are simulated, without callees, prefetching or other "
                "cores. %s",
                caches);
    result_summary(result, "simulated_caches", json_of_text(caches));
}

static double hit_rate(double misses, double accesses)
{
    return accesses > 0 ? 100 * (1 - misses / accesses) : NAN;
}

void cache_cells(struct result *result, const double amounts[SIMULATED_COUNT])
{
    static const char *const keys[SIMULATED_COUNT] = {
        "simulated_instruction_accesses", "simulated_l1i_misses", "simulated_data_accesses",
        "simulated_l1d_misses",           "simulated_ll_misses",  "simulated_branches",
        "simulated_branch_misses",
    };
    if (amounts[SIMULATED_INSTRUCTIONS] <= 0)
        return;
    for (enum simulated which = 0; which < SIMULATED_COUNT; which++)
        result_number(result, keys[which], amounts[which]);
    double l1i = amounts[SIMULATED_L1I_MISSES], l1d = amounts[SIMULATED_L1D_MISSES];
    result_number(result, "simulated_l1i_hit_pct", hit_rate(l1i, amounts[SIMULATED_INSTRUCTIONS]));
    result_number(result, "simulated_l1d_hit_pct", hit_rate(l1d, amounts[SIMULATED_DATA_ACCESSES]));
    result_number(result, "simulated_ll_hit_pct",
                  hit_rate(amounts[SIMULATED_LL_MISSES], l1i + l1d));
}

void cache_trees_build(struct cache_trees *trees, const struct query *query, frame_key *key,
                       void *context)
{
    struct query_metric metrics[SIMULATED_COUNT];
    *trees = (struct cache_trees){.present = cache_metrics(query, metrics)};
    for (enum simulated which = 0; trees->present && which < SIMULATED_COUNT; which++)
        query_tree(query, &metrics[which], key, context, &trees->trees[which]);
}

void cache_trees_free(struct cache_trees *trees)
{
    for (enum simulated which = 0; which < SIMULATED_COUNT; which++)
        call_tree_free(&trees->trees[which]);
}

void cache_cells_of_key(struct result *result, const struct cache_trees *trees, uint64_t key)
{
    double amounts[SIMULATED_COUNT] = {0};
    for (enum simulated which = 0; trees->present && which < SIMULATED_COUNT; which++) {
        const struct group *group = call_tree_group(&trees->trees[which], key);
        amounts[which] = group ? group->self.weight : 0;
    }
    cache_cells(result, amounts);
}
