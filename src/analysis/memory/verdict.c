#include "analysis/memory/verdict.h"

#include "analysis/memory/curve.h"
#include "analysis/memory/fragmentation.h"
#include "base/clock.h"
#include "query/numbers.h"

/* Of a line's blocks, those that must be short-lived. */
#define MOSTLY 0.8
/* A call of the allocator costs about as much as touching this many fresh bytes. */
#define BYTES_LIKE_A_CALL 4000
/* In such calls: in all, and in each second of CPU time, of which they then take about a hundredth.
 * A line that makes most of the calls needs a fifth of that. */
#define LEAST_CHURN 10e3
#define LEAST_CHURN_A_SECOND 300e3
#define FEWEST_BLOCKS 50
#define FEWEST_SAMPLES 10

/* Parts of the peak, of the growth, or of the small blocks. */
#define STANDS_OUT 0.15
#define WORTH_ADDING 0.2
#define MUCH_UNTOUCHED 0.33
#define WORTH_LISTING 0.06

enum {
    MOST_OTHERS = 3 /* lines that add to the growth, beside the first */
};

static double churn_of(const struct heap_holder *holder)
{
    return holder->use.blocks.weight + holder->use.bytes.weight / BYTES_LIKE_A_CALL;
}

static int by_churn(const void *first, const void *second)
{
    const struct heap_holder *const *a = first, *const *b = second;
    return COMPARE(churn_of(*b), churn_of(*a)) ?: COMPARE(*a, *b);
}

static const struct heap_growth *growth_of(const struct heap_growths *growths,
                                           const struct heap_holder *holder)
{
    vector_for_each (growth, growths)
        if (growth->holder == holder)
            return growth;
    return NULL;
}

static void find_churners(struct heap_findings *findings, const struct query *query)
{
    double short_ns = query_short_life_ns(query), cpu_ns = 0;
    vector_for_each (history, query_heap_histories(query)) {
        const struct run *run = run_at(query->store, history->run);
        double length_ns = (double)(history->to_ns - history->from_ns);
        cpu_ns += run->cpu_ns && run->wall_ns
                      ? length_ns * (double)run->cpu_ns / (double)run->wall_ns
                      : length_ns;
    }
    vector_for_each (holder, &query_heap_holders(query)->all) {
        const struct amount *blocks = &holder->use.blocks;
        bool is_chief = churn_of(holder) > churn_of(&query_heap_holders(query)->whole) / 2;
        double least = fmax(LEAST_CHURN * (double)query_heap_histories(query)->count,
                            LEAST_CHURN_A_SECOND * cpu_ns / SECOND / (is_chief ? 5 : 1));
        if (holder->is_own && churn_of(holder) >= least && blocks->weight >= FEWEST_BLOCKS &&
            (!blocks->count || blocks->count >= FEWEST_SAMPLES) &&
            heap_use_lifetime_ns(&holder->use, MOSTLY) <= short_ns &&
            !growth_of(&findings->growths, holder))
            vector_push(&findings->churners, holder);
    }
    vector_sort(&findings->churners, by_churn);
}

void heap_findings_find(struct heap_findings *findings, const struct query *query)
{
    growths_find(query, &findings->growths);
    find_churners(findings, query);
}

void heap_findings_free(struct heap_findings *findings)
{
    vector_free(&findings->growths);
    vector_free(&findings->churners);
}

static void weigh_peak(const struct query *query, struct map *weights)
{
    vector_for_each (history, query_heap_histories(query))
        for (size_t i = 0; i < history->peak_count; i++) {
            const struct heap_change *change = history->changes[i];
            if (query_keeps_change(query, change))
                map_insert(weights, change->stack)->value +=
                    (uint64_t)llround(heap_bytes(change, heap_change_net(change)).weight);
        }
}

/* The holder with the greatest sum of weights, and its part of them all. NULL when all are 0. */
static const struct heap_holder *heaviest_holder(const struct query *query,
                                                 const struct map *weights, double *part)
{
    const struct heap_holders *holders = query_heap_holders(query);
    AUTO_FREE double *sums = xcalloc(holders->all.count + 1, sizeof *sums);
    double total = 0;
    map_for_each (entry, weights) {
        double weight = fmax((double)(int64_t)entry->value, 0);
        sums[holders->of_stack[entry->key].holder] += weight;
        total += weight;
    }
    size_t best = 0;
    sums[0] = 0;
    for (size_t i = 1; i <= holders->all.count; i++)
        best = sums[i] > sums[best] ? i : best;
    *part = best ? sums[best] / total : 0;
    return best ? &holders->all.items[best - 1] : NULL;
}

/* Address space that was never touched is not used, so where there is much of it, who has the pages
 * comes first. Returns the part of the heap's peak that cannot have been in RAM, if that is much.
 */
static double lead_resident(const struct query *query, struct result *result)
{
    const struct heap_history *history = query_largest_history(query);
    struct resident_division scan;
    if (!query_resident_peak(query, history->run, &scan))
        return 0;
    double resident = (double)scan.total_bytes, untouched = 1 - resident / history->peak_bytes;
    /* With --time, the scans in it may have missed the moment. */
    if (!(untouched >= MUCH_UNTOUCHED) || query_options_select_time(&query->options))
        return 0;
    AUTO(vector_free) struct resident_samples samples = {0};
    query_resident_samples(query, &scan, &samples);
    AUTO(map_free) struct map weights = {0};
    double charged = 0, part;
    vector_for_each (sample, &samples)
        if (query_keeps_thread(query, sample->thread) && query_keeps_stack(query, sample->stack)) {
            map_insert(&weights, sample->stack)->value += sample->weight;
            charged += (double)sample->weight;
        }
    const struct heap_holder *holder = heaviest_holder(query, &weights, &part);
    if (holder && part * charged >= STANDS_OUT * resident) {
        AUTO_FREE char *where = holder_describe(query, holder, &weights);
        result_lead(result, "Resident memory peaked at %s, %.0f%% of it from %s.",
                    number_bytes(resident).text, 100 * part * charged / resident, where);
    }
    return untouched;
}

static void lead_peak(const struct query *query, struct result *result)
{
    const struct heap_histories *histories = query_heap_histories(query);
    struct amount peak = query_heap_holders(query)->whole.peak;
    double bytes = peak.weight / (double)histories->count, part;
    AUTO(map_free) struct map weights = {0};
    weigh_peak(query, &weights);
    const struct heap_holder *holder = heaviest_holder(query, &weights, &part);
    double interval = (double)query_largest_history(query)->interval;
    const struct query_options *options = &query->options;
    bool is_part = options->focus || options->ignore || options->thread;
    /* One sample or two say only that the heap is small. Three more would have been missed in fewer
     * than one run in twenty. */
    if (interval > 1 && sqrt(peak.variance) >= peak.weight / 2) {
        result_lead(result, "%s below %s: too little was sampled to say who holds it.",
                    is_part ? "At the heap's peak, the selection held" : "The heap stayed",
                    number_bytes(bytes + 3 * interval).text);
        return;
    }
    double untouched = lead_resident(query, result);
    AUTO(buffer_free) struct buffer text = {0};
    buffer_printf(&text,
                  is_part ? "At the heap's peak, the selection held %s" : "The heap peaked at %s",
                  number_bytes(bytes).text);
    if (histories->count > 1)
        buffer_printf(&text, ", as a mean over %zu %s", histories->count,
                      run_at(query->store, histories->items->run)->has_rank ? "ranks" : "runs");
    else if (holder)
        buffer_printf(&text, " after %s", number_time((double)histories->items->peak_ns).text);
    AUTO_FREE char *where = holder ? holder_describe(query, holder, &weights) : NULL;
    if (holder && part >= STANDS_OUT)
        buffer_printf(&text, ", %.0f%% of it from %s", 100 * part, where);
    else if (holder)
        buffer_printf(&text, ", from many lines: the most, %.0f%%, from %s", 100 * part, where);
    if (untouched > 0)
        buffer_printf(&text, ", but at least %.0f%% of the heap was untouched, and not in RAM",
                      floor(100 * untouched));
    result_lead(result, "%s.", buffer_text(&text));
}

/* Lines that grow by themselves, and then those that only gain beside the first. */
static void list_others(struct buffer *text, const struct query *query,
                        const struct heap_growths *growths, const struct heap_holder *chief,
                        const struct heap_growth *first)
{
    AUTO(vector_free) struct heap_growths others = {0};
    vector_for_each (growth, growths)
        if (growth->holder)
            vector_push(&others, *growth);
    growth_add_contributors(query, first, &others);
    AUTO(strings_free) struct strings names = {0};
    vector_for_each (other, &others)
        if (other->holder != chief && other == growth_of(&others, other->holder) &&
            other->bytes_per_s >= WORTH_LISTING * first->bytes_per_s && names.count < MOST_OTHERS)
            vector_push(&names, holder_describe(query, other->holder, &(struct map){0}));
    for (size_t i = 0; i < names.count; i++)
        buffer_printf(text, "%s%s",
                      !i                    ? ". More comes from "
                      : i + 1 < names.count ? ", "
                                            : " and ",
                      names.items[i]);
}

static void lead_growth(const struct heap_growths *growths, const struct query *query,
                        struct result *result)
{
    const struct heap_growth *first = NULL, *whole = growth_of(growths, NULL);
    vector_for_each (growth, growths)
        first = !first && growth->holder ? growth : first;
    if (!first || (whole && first->bytes_per_s < STANDS_OUT * whole->bytes_per_s))
        first = whole;
    AUTO(map_free) struct map weights = {0};
    growth_weigh_stacks(query, first, &weights);
    double part;
    const struct heap_holder *holder = first->holder ?: heaviest_holder(query, &weights, &part);
    if (!holder)
        return;
    AUTO_FREE char *where = holder_describe(query, holder, &weights);
    AUTO(buffer_free) struct buffer text = {0};
    if (first->holder)
        buffer_printf(&text, "Memory from %s%s keeps growing", where,
                      strstr(where, ", ") ? "," : "");
    else
        buffer_append_text(&text, "The heap keeps growing");
    if (process_end(query->store) > run_end(query->store))
        buffer_printf(&text, " in %s",
                      text_at(query->store, process_at(query->store, first->process)->name));
    buffer_printf(&text, ", by %s a second, to %s%s", number_bytes(first->bytes_per_s).text,
                  number_bytes(first->bytes).text,
                  first->is_freed ? " that are freed only at the end" : "");
    if (!first->holder)
        buffer_printf(&text, ". Many lines add to it, and most of all %s", where);
    list_others(&text, query, growths, holder, first);
    result_lead(result, "%s.", buffer_text(&text));
}

static void lead_churn(const struct heap_holder *holder, const struct query *query,
                       struct result *result)
{
    AUTO(map_free) struct map weights = {0};
    table_for_each (change, heap_change, query->store)
        if (change->stack && query_keeps_allocation(query, change))
            map_insert(&weights, change->stack)->value +=
                (uint64_t)llround(heap_blocks(change, (int64_t)change->allocated).weight);
    AUTO_FREE char *where = holder_describe(query, holder, &weights);
    AUTO_FREE char *blocks = heap_use_describe(&holder->use);
    result_lead(
        result,
        "Short-lived blocks are worth reusing in %s: it allocates %s, and frees most within %s.",
        where, blocks, number_lifetime(heap_use_lifetime_ns(&holder->use, MOSTLY)).text);
}

static void lead_fragmentation(const struct query *query, struct result *result)
{
    struct fragmentation found = fragmentation_find(query);
    if (!found.history)
        return;
    AUTO(buffer_free) struct buffer text = {0};
    buffer_printf(&text, "%s: after %s, %s of the %s resident were %s",
                  found.is_overhead ? "Small blocks cost far more than their size"
                                    : "The heap is fragmented",
                  number_time((double)found.scan.time_ns).text,
                  number_bytes((double)found.scan.bytes[RESIDENT_ALLOCATOR]).text,
                  number_bytes((double)found.scan.total_bytes).text,
                  found.is_overhead ? "the allocator's, mostly as headers and padding"
                                    : "free but kept by the allocator");
    AUTO(map_free) struct map weights = {0};
    fragmentation_weigh_stacks(query, &found, &weights);
    double part;
    const struct heap_holder *holder = heaviest_holder(query, &weights, &part);
    if (holder && part >= WORTH_ADDING) {
        AUTO_FREE char *where = holder_describe(query, holder, &weights);
        buffer_printf(&text, ". Of the small blocks %s, %.0f%% are from %s",
                      found.is_overhead ? "in use" : "still in use, which can pin such pages",
                      100 * part, where);
    }
    result_lead(result, "%s.", buffer_text(&text));
}

void heap_findings_lead(const struct heap_findings *findings, const struct query *query,
                        struct result *result)
{
    if (!query_heap_histories(query)->count)
        return;
    lead_peak(query, result);
    if (findings->growths.count)
        lead_growth(&findings->growths, query, result);
    if (findings->churners.count)
        lead_churn(*findings->churners.items, query, result);
    lead_fragmentation(query, result);
}
