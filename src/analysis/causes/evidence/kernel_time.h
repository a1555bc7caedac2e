/* What the kernel did for a hotspot: its time by call, and its counts of faults and transfers. */
#pragma once

#include "analysis/causes/hotspots.h"

/* One of the kernel's own, or the marker for a kernel that could not be sampled. */
static inline bool function_stands_for_kernel(const struct store *store, function_id function)
{
    return function_is_kernel(store, function) ||
           function_is_marker(store, function, MARKER_KERNEL);
}

bool stack_is_in_kernel(const struct store *store, stack_id stack);

/* For a stack that is in the kernel. `callee` is what the hotspot called on the way there, or 0. */
void hotspot_add_kernel_time(struct hotspot *hotspot, const struct store *store, stack_id stack,
                             function_id callee, double cpu_ns);

/* Shares each interval's counts among its samples of the kernel, once the stacks have costs. */
void kernel_use_share_out(struct attribution *attribution, const struct query_metric *cpu);
void hotspots_add_kernel_use(struct attribution *attribution);
