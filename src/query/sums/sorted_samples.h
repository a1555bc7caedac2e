/* A pass over a million samples is bound by memory. So a reader that asks many questions keeps each
 * metric's samples in narrow columns, in the order of the tree of all stacks (whole_tree.h). A pass
 * then reads only the columns that its filters need, and adds to one place after another. A tip is
 * a node of that tree in which samples end, and tips are numbered in its order. */
#pragma once

#include "query/select/selection.h"

struct sorted_samples {
    uint32_t count;
    uint64_t *times_ns;
    uint32_t *weights, *tips;
    stack_id *stacks;
    thread_id *threads;
    struct VECTOR(sample_id) rest; /* waits, sums, and those too heavy for the column */
};

struct sorted_samples *sorted_samples_new(const struct store *store,
                                          const struct query_metric *metric,
                                          const uint32_t *tip_of_sample, uint32_t tips);
void sorted_samples_free(struct sorted_samples *sorted);

/* A zeroed one takes the samples from their table, and gives 0 for each tip. */
struct sample_order {
    const struct sorted_samples *sorted;
    const uint32_t *tip_of_sample;
};

struct visited_sample {
    uint32_t tip;
    stack_id stack;
    thread_id thread;
    struct amount amount;
};

/* As query_for_each(), but in no particular order, and some amounts may be 0. It is inlined
 * together with `visit`. */
__attribute__((always_inline)) static inline void
query_visit(const struct query *query, const struct query_metric *metric, struct sample_order order,
            void (*visit)(void *context, struct visited_sample sample), void *context)
{
    const struct selection *selection = query->selection;
    if (!order.sorted || selection->by_marks || metric->counts_samples) {
        query_for_each (each, query, metric)
            visit(context, (struct visited_sample){
                               order.tip_of_sample ? order.tip_of_sample[each->id] : 0, each->stack,
                               sample_at(query->store, each->id)->thread, each->amount});
        return;
    }
    const struct sorted_samples sorted = *order.sorted;
    const bool *keeps_stack = selection->keeps_stack;
    const bool *keeps_thread = selection->by_thread ? selection->keeps_thread : NULL;
    bool by_time = selection->by_time;
    uint64_t from_ns = selection->from_ns, to_ns = selection->to_ns;
    for (uint32_t at = 0; at < sorted.count; at++) {
        /* Without branches, as samples in this order are kept at random. */
        uint32_t count = (!keeps_stack || keeps_stack[sorted.stacks[at]]) &
                         (!keeps_thread || keeps_thread[sorted.threads[at]]);
        if (by_time)
            count &= (sorted.times_ns[at] >= from_ns) & (sorted.times_ns[at] < to_ns);
        double weight = sorted.weights[at] * count;
        visit(context, (struct visited_sample){sorted.tips[at],
                                               sorted.stacks[at],
                                               sorted.threads[at],
                                               {weight, weight * weight, count}});
    }
    vector_for_each (id, &sorted.rest) {
        const struct sample *sample = sample_at(query->store, *id);
        struct amount amount;
        if (query_weigh(query, metric, sample, &amount))
            visit(context, (struct visited_sample){order.tip_of_sample[*id], sample->stack,
                                                   sample->thread, amount});
    }
}
