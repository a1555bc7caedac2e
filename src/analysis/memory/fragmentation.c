#include "analysis/memory/fragmentation.h"

#include "base/search.h"
#include "base/text/lines.h"

#define LEAST_FREE 8e6 /* bytes */
#define LEAST_OF_RESIDENT 0.33
#define LEAST_OF_RUN 0.15
#define STANDARD_ERRORS 3.0
#define MOSTLY 0.67
/* What the usual allocators add to a block at most: bytes, and a part of its size. */
#define HEADER_AND_PADDING 24
#define ROUNDING 0.2

enum {
    LARGEST_PIN = 64 << 10
};

static double bytes_gained(const struct heap_change *change)
{
    return heap_bytes(change, heap_change_net(change)).weight;
}

/* For how long, around a scan, the heap was too small to fill half of the free space. */
static uint64_t time_left_free(const struct store *store, const struct heap_history *history,
                               const struct resident_division *scan)
{
    const struct heap_change **changes = history->changes;
    size_t at = (size_t)PARTITION_POINT(i, history->count, changes[i]->time_ns < scan->time_ns);
    size_t first = at, end = at;
    double half = (double)scan->bytes[RESIDENT_ALLOCATOR] / 2, before = 0, after = 0;
    while (first && before < half)
        before -= bytes_gained(changes[--first]);
    while (end < history->count && after < half)
        after += bytes_gained(changes[end++]);
    const struct process *process = process_at(store, scan->largest);
    uint64_t from_ns = before < half ? process->start_ns : changes[first]->time_ns;
    uint64_t to_ns = after < half ? history->to_ns : changes[end - 1]->time_ns;
    from_ns = GREATER(from_ns, history->from_ns);
    to_ns = LESSER(to_ns, process->end_ns ?: UINT64_MAX);
    return to_ns - LESSER(from_ns, to_ns);
}

static bool is_large(const struct resident_division *scan)
{
    double free_bytes = (double)scan->bytes[RESIDENT_ALLOCATOR];
    return !scan->bytes_without_agent && free_bytes >= LEAST_FREE &&
           free_bytes >= LEAST_OF_RESIDENT * (double)scan->total_bytes;
}

static bool is_small(const struct heap_change *change)
{
    return change->kind != HEAP_MAPPING && change->size <= LARGEST_PIN;
}

/* What the heap's changes up to a scan can account for, in bytes. */
struct heap_account {
    double variance; /* of what is held */
    double most_overhead, freed;
};

static struct heap_account account_at(const struct heap_history *history, uint64_t time_ns)
{
    struct heap_account account = {0};
    for (size_t i = 0; i < history->count && history->changes[i]->time_ns < time_ns; i++) {
        const struct heap_change *change = history->changes[i];
        account.variance += heap_bytes(change, heap_change_net(change)).variance;
        if (change->kind != HEAP_MAPPING)
            account.freed += heap_bytes(change, (int64_t)change->freed).weight;
        if (is_small(change))
            account.most_overhead += heap_blocks(change, heap_change_net(change)).weight *
                                     (HEADER_AND_PADDING + ROUNDING * (double)change->size);
    }
    return account;
}

/* What is free is the rest beside an estimate of the live heap. That rest also holds what a runtime
 * maps by itself, as Go's does, so enough must have been freed to explain it. */
static void consider(const struct heap_history *history, const struct resident_division *scan,
                     struct fragmentation *worst)
{
    struct heap_account account = account_at(history, scan->time_ns);
    double kept = (double)scan->bytes[RESIDENT_ALLOCATOR];
    if (kept >= STANDARD_ERRORS * sqrt(fmax(account.variance, 0)) &&
        account.freed + account.most_overhead >= MOSTLY * kept)
        *worst = (struct fragmentation){history, *scan, account.most_overhead >= MOSTLY * kept};
}

/* A sanitizer holds freed blocks back on purpose, and has a shadow of them all. */
static bool has_sanitizer(const struct store *store)
{
    static const char *const names[] = {"libasan.", "libtsan.", "libclang_rt.",
                                        "__asan::", "__tsan::", "__msan::"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        table_for_each (module, module, store)
            if (strstr(text_at(store, module->path), names[i]))
                return true;
        table_for_each (function, function, store)
            if (text_starts_with(text_at(store, function->name), names[i]))
                return true;
    }
    return false;
}

static void search_run(const struct query *query, const struct heap_history *history,
                       struct fragmentation *worst)
{
    AUTO(vector_free) struct resident_divisions scans = {0};
    query_resident_divisions(query, history->run, &scans);
    struct resident_division peak = {0};
    query_resident_peak(query, history->run, &peak);
    double least_ns = LEAST_OF_RUN * (double)(history->to_ns - history->from_ns);
    vector_for_each (scan, &scans)
        if (scan->bytes[RESIDENT_ALLOCATOR] > worst->scan.bytes[RESIDENT_ALLOCATOR] &&
            is_large(scan) &&
            (scan->time_ns == peak.time_ns ||
             (double)time_left_free(query->store, history, scan) >= least_ns))
            consider(history, scan, worst);
}

struct fragmentation fragmentation_find(const struct query *query)
{
    struct fragmentation worst = {0};
    vector_for_each (history, query_heap_histories(query))
        search_run(query, history, &worst);
    return worst.history && has_sanitizer(query->store) ? (struct fragmentation){0} : worst;
}

void fragmentation_weigh_stacks(const struct query *query, const struct fragmentation *found,
                                struct map *weights)
{
    const struct heap_history *history = found->history;
    for (size_t i = 0; i < history->count && history->changes[i]->time_ns < found->scan.time_ns;
         i++) {
        const struct heap_change *change = history->changes[i];
        if (is_small(change) && query_keeps_change(query, change))
            map_insert(weights, change->stack)->value +=
                (uint64_t)llround(heap_blocks(change, heap_change_net(change)).weight);
    }
}
