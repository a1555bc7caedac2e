#include "analysis/memory/curve.h"

const struct heap_history *query_largest_history(const struct query *query)
{
    const struct heap_history *largest = NULL;
    vector_for_each (history, query_heap_histories(query))
        largest = !largest || history->peak_bytes > largest->peak_bytes ? history : largest;
    return largest;
}

static double bytes_gained(const struct query *query, const struct heap_change *change)
{
    return query_keeps_change(query, change) ? heap_bytes(change, heap_change_net(change)).weight
                                             : 0;
}

/* Gives for each bin how many changes lead to its fullest moment. */
static size_t *fill_totals(struct heap_curve *curve, const struct query *query,
                           const struct heap_history *history)
{
    size_t *counts = xcalloc(curve->bin_count, sizeof *counts), at = 0;
    double bin_ns = (double)(curve->to_ns - curve->from_ns) / (double)curve->bin_count, held = 0;
    for (; at < history->count && history->changes[at]->time_ns < curve->from_ns; at++)
        held += bytes_gained(query, history->changes[at]);
    for (size_t i = 0; i < curve->bin_count; i++) {
        struct heap_bin *bin = &curve->bins[i];
        uint64_t end_ns = i + 1 == curve->bin_count
                              ? UINT64_MAX
                              : curve->from_ns + (uint64_t)((double)(i + 1) * bin_ns);
        bin->bytes = held;
        counts[i] = at;
        while (at < history->count && history->changes[at]->time_ns < end_ns) {
            const struct heap_change *change = history->changes[at++];
            held += bytes_gained(query, change);
            if (query_keeps_allocation(query, change))
                bin->allocated_bytes += heap_bytes(change, (int64_t)change->allocated).weight;
            if (held > bin->bytes &&
                (at == history->count || history->changes[at]->time_ns != change->time_ns)) {
                bin->bytes = held;
                counts[i] = at;
            }
        }
    }
    return counts;
}

/* Adds to what each holder has, from the change at `*at` up to that at `end`. */
static void advance(double *held, const struct query *query, const struct heap_history *history,
                    size_t *at, size_t end)
{
    const struct stack_holder *of_stack = query_heap_holders(query)->of_stack;
    for (; *at < end; ++*at) {
        const struct heap_change *change = history->changes[*at];
        if (query_keeps_change(query, change))
            held[of_stack[change->stack].holder - 1] += bytes_gained(query, change);
    }
}

void heap_curve_fill(struct heap_curve *curve, const struct query *query,
                     const struct heap_history *history, size_t most_chosen)
{
    const struct heap_holder *holders = query_heap_holders(query)->all.items;
    size_t count = query_heap_holders(query)->all.count, at = 0;
    curve->bins = xcalloc(curve->bin_count, sizeof *curve->bins);
    AUTO_FREE size_t *counts = fill_totals(curve, query, history);
    AUTO_FREE double *held = xcalloc(count, sizeof *held), *most = xcalloc(count, sizeof *most);
    for (size_t bin = 0; bin < curve->bin_count; bin++) {
        advance(held, query, history, &at, counts[bin]);
        double largest = 0;
        for (size_t i = 0; i < count; i++) {
            most[i] = fmax(most[i], held[i]);
            curve->bins[bin].largest = held[i] > largest ? &holders[i] : curve->bins[bin].largest;
            largest = fmax(largest, held[i]);
        }
    }
    while (curve->chosen.count < LESSER(most_chosen, count)) {
        size_t best = 0;
        for (size_t i = 0; i < count; i++)
            best = most[i] > most[best] ? i : best;
        if (!(most[best] > 0))
            break;
        vector_push(&curve->chosen, &holders[best]);
        most[best] = 0;
    }

    curve->bytes_of_chosen = xcalloc(curve->chosen.count, curve->bin_count * sizeof(double));
    memset(held, 0, count * sizeof *held);
    at = 0;
    for (size_t bin = 0; bin < curve->bin_count; bin++) {
        advance(held, query, history, &at, counts[bin]);
        for (size_t i = 0; i < curve->chosen.count; i++)
            curve->bytes_of_chosen[i * curve->bin_count + bin] =
                held[curve->chosen.items[i] - holders];
    }
}

void heap_curve_free(struct heap_curve *curve)
{
    free(curve->bins);
    free(curve->bytes_of_chosen);
    vector_free(&curve->chosen);
}
