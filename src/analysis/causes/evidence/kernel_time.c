#include "analysis/causes/evidence/kernel_time.h"

#include "store/tables/causes/kernel_use.h"

#include <math.h>

/* A stack's part of what the kernel counted for its threads. */
struct kernel_share {
    stack_id stack;
    double time_ns, faults, transfers, transferred_bytes;
};

static function_id leaf_function(const struct store *store, stack_id stack)
{
    return location_outer_function(store, stack_at(store, stack)->location);
}

bool stack_is_in_kernel(const struct store *store, stack_id stack)
{
    return function_stands_for_kernel(store, leaf_function(store, stack));
}

static bool handles_fault(const struct store *store, stack_id stack)
{
    for (; stack && stack_is_in_kernel(store, stack); stack = stack_at(store, stack)->caller) {
        const char *name = function_name(store, leaf_function(store, stack));
        if (strstr(name, "page_fault") || strstr(name, "mm_fault"))
            return true;
    }
    return false;
}

static function_id last_user_function(const struct store *store, stack_id stack)
{
    while (stack && stack_is_in_kernel(store, stack))
        stack = stack_at(store, stack)->caller;
    return leaf_function(store, stack);
}

void hotspot_add_kernel_time(struct hotspot *hotspot, const struct store *store, stack_id stack,
                             function_id callee, double cpu_ns)
{
    hotspot->kernel_ns += cpu_ns;
    hotspot->kernel_is_inferred |=
        function_is_marker(store, leaf_function(store, stack), MARKER_KERNEL);
    if (handles_fault(store, stack)) {
        hotspot->fault_ns += cpu_ns;
    } else if (callee) {
        map_insert(&hotspot->kernel_callees, callee)->value += (uint64_t)cpu_ns;
        function_id wrapper = last_user_function(store, stack);
        if (!function_is_stack_mark(store, wrapper))
            map_insert(&hotspot->wrappers, wrapper)->value += (uint64_t)cpu_ns;
    }
}

static int compare_uses(const void *left, const void *right)
{
    const struct kernel_use *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->start_ns + a->length_ns <= b->start_ns ? -1
                                                     : b->start_ns + b->length_ns <= a->start_ns;
}

void kernel_use_share_out(struct attribution *attribution, const struct query_metric *cpu)
{
    const struct store *store = attribution->store;
    size_t count = kernel_use_end(store) - 1;
    if (!count)
        return;
    AUTO_FREE struct kernel_use *uses = xmemdup(kernel_use_at(store, 1), count * sizeof *uses);
    qsort(uses, count, sizeof *uses, compare_uses);
    AUTO_FREE uint32_t *share_of_stack = xcalloc(stack_end(store), sizeof *share_of_stack);
    for (stack_id stack = 1; stack < stack_end(store); stack++)
        if (attribution->costs[stack].cpu_ns > 0 && stack_is_in_kernel(store, stack)) {
            vector_push(&attribution->kernel_shares, (struct kernel_share){.stack = stack});
            share_of_stack[stack] = (uint32_t)attribution->kernel_shares.count;
        }

    struct kernel_sample {
        double ns;
        uint32_t share, use;
    };
    AUTO(vector_free) struct VECTOR(struct kernel_sample) samples = {0};
    AUTO_FREE double *kernel_ns = xcalloc(count, sizeof *kernel_ns);
    table_for_each (sample, sample, store) {
        struct amount amount;
        if (!share_of_stack[sample->stack] || !sample->count ||
            !query_weigh(attribution->query, cpu, sample, &amount))
            continue;
        const struct kernel_use moment = {sample->time_ns, 1, .thread = sample->thread};
        const struct kernel_use *use = bsearch(&moment, uses, count, sizeof *uses, compare_uses);
        if (!use)
            continue;
        kernel_ns[use - uses] += amount.weight;
        vector_push(&samples,
                    (struct kernel_sample){amount.weight, share_of_stack[sample->stack] - 1,
                                           (uint32_t)(use - uses)});
    }
    vector_for_each (sample, &samples) {
        struct kernel_share *share = &attribution->kernel_shares.items[sample->share];
        const struct kernel_use *use = &uses[sample->use];
        double part = sample->ns / fmax(kernel_ns[sample->use], 1);
        share->time_ns += sample->ns;
        share->faults += part * (double)use->faults;
        share->transfers += part * (double)use->transfers;
        share->transferred_bytes += part * (double)use->transferred_bytes;
    }
}

void hotspots_add_kernel_use(struct attribution *attribution)
{
    vector_for_each (share, &attribution->kernel_shares) {
        struct hotspot *hotspot = hotspot_of_stack(attribution, share->stack);
        hotspot->kernel_use.time_ns += share->time_ns;
        hotspot->kernel_use.faults += share->faults;
        hotspot->kernel_use.transfers += share->transfers;
        hotspot->kernel_use.transferred_bytes += share->transferred_bytes;
    }
}
