/* Sorts stacks into activities: what a thread is doing, whatever line or library it is in. */
#include "analysis/whatif/inference/inference.h"
#include "query/origin.h"

uint64_t *stack_activities(const struct store *store)
{
    /* By site: a hash of the program's functions there. */
    AUTO_FREE uint64_t *of_site = xcalloc(site_end(store), sizeof *of_site);
    AUTO_FREE uint8_t *is_programs = xcalloc(function_end(store), 1);
    for (site_id id = 1; id < site_end(store); id++) {
        const struct site *site = site_at(store, id);
        if (!is_programs[site->function])
            is_programs[site->function] = 1 + site_is_programs(store, site);
        of_site[id] = is_programs[site->function] > 1
                          ? hash_mix(of_site[site->inlined_at], site->function) | 1
                          : of_site[site->inlined_at];
    }
    uint64_t *activities = xcalloc(stack_end(store), sizeof *activities);
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        uint64_t own = of_site[location_at(store, stack->location)->site];
        uint64_t callers =
            of_site[location_at(store, stack_at(store, stack->caller)->location)->site];
        activities[id] = !own || own == callers ? activities[stack->caller]
                         : callers              ? hash_mix(activities[stack->caller], own)
                                                : own;
    }
    return activities;
}
