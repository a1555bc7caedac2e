#include "analysis/causes/evidence/counters.h"

#include "analysis/causes/evidence/kernel_time.h"

void hotspots_add_counters(struct attribution *attribution)
{
    for (enum ratio_kind kind = 0; kind < RATIO_COUNT; kind++) {
        struct query_metric above, below;
        if (!ratio_find_metrics(attribution->query, kind, &above, &below))
            continue;
        table_for_each (sample, sample, attribution->store) {
            struct amount amount;
            bool is_above = query_weigh(attribution->query, &above, sample, &amount);
            if ((!is_above && !query_weigh(attribution->query, &below, sample, &amount)) ||
                stack_is_in_kernel(attribution->store, sample->stack) ||
                is_script_time(attribution, sample->stack))
                continue;
            struct ratio_amounts *counted =
                &hotspot_of_stack(attribution, sample->stack)->counted[kind];
            amount_add(is_above ? &counted->numerator : &counted->denominator, amount);
        }
    }
}
