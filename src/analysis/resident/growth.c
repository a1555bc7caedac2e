/* A leak goes on at its own pace to the end. A warm-up slows down or stops, and a program that
 * works in phases grows by fits. */
#include "analysis/resident/leads.h"
#include "base/clock.h"
#include "query/numbers.h"
#include "query/resident/sizes.h"
#include "query/select/ranges.h"
#include "store/profile/commands.h"
#include "store/tables/resident/resident_part.h"

#include <math.h>

#define SHORTEST_LIFE (0.9 * SECOND)
#define LONG_LIFE (20.0 * SECOND)
/* Parts of a life. */
#define WARM_UP 0.3
#define TEARDOWN 0.04

enum {
    SLICES = 6,
    LEAST_GROWTH = 2 << 20,
};

struct size_rows VECTOR(struct resident_size);

struct size_growth {
    process_id process;
    double bytes, bytes_per_s;
    double from_ns, from_bytes, to_bytes; /* of the whole resident size */
};

/* Pages of files come and go at the kernel's will, and swapping hides no leak. */
static double own_bytes(const struct resident_size *row)
{
    return (double)row->anonymous_bytes + (double)row->swapped_bytes;
}

static bool only_grows(const struct resident_size *rows, size_t count, double start, double end,
                       struct size_growth *growth)
{
    double from = start + WARM_UP * (end - start), to = end - TEARDOWN * (end - start);
    const struct resident_size *row = rows, *edges[SLICES + 1];
    double highest = 0, deepest_fall = 0;
    for (size_t i = 0; i <= SLICES; i++) {
        double edge = from + (to - from) * (double)i / SLICES;
        for (; row + 1 < rows + count && (double)row[1].time_ns <= edge; row++) {
            highest = i ? fmax(highest, own_bytes(row)) : 0;
            deepest_fall = fmax(deepest_fall, highest - own_bytes(row + 1));
        }
        edges[i] = row;
    }
    double bytes = own_bytes(edges[SLICES]) - own_bytes(edges[0]);
    double least_share = end - start < LONG_LIFE ? 0.1 : 0.02;
    if (bytes < fmax(LEAST_GROWTH, least_share * own_bytes(edges[0])) || deepest_fall > bytes / 4)
        return false;
    for (size_t i = 0; i < SLICES; i++)
        if (own_bytes(edges[i + 1]) - own_bytes(edges[i]) < 0.4 * bytes / SLICES)
            return false;
    if (own_bytes(edges[SLICES]) - own_bytes(edges[SLICES / 2]) < 0.4 * bytes)
        return false;
    *growth = (struct size_growth){rows->process,
                                   bytes,
                                   bytes / (to - from) * SECOND,
                                   from,
                                   (double)edges[0]->bytes,
                                   (double)edges[SLICES]->bytes};
    return true;
}

static int by_process_and_time(const void *first, const void *second)
{
    const struct resident_size *a = first, *b = second;
    return a->process != b->process ? COMPARE(a->process, b->process)
                                    : COMPARE(a->time_ns, b->time_ns);
}

/* A process that ends early, as each of a build does, gives all back. */
static struct size_growth greatest_growth(const struct query *query)
{
    const struct store *store = query->store;
    const thread_id *threads = query_process_threads(query);
    AUTO(vector_free) struct size_rows rows = {0};
    table_for_each (row, resident_size, store)
        if (threads[row->process])
            vector_push(&rows, *row);
    vector_sort(&rows, by_process_and_time);

    struct time_range window = query_window(query);
    struct size_growth greatest = {0}, growth;
    for (size_t first = 0, next; first < rows.count; first = next) {
        const struct resident_size *own = &rows.items[first];
        for (next = first + 1; next < rows.count && rows.items[next].process == own->process;)
            next++;
        const struct process *process = process_at(store, own->process);
        const struct run *run = run_at(store, process->run);
        double run_end = (double)LESSER(run->wall_ns, window.end_ns);
        double start = (double)GREATER(own->time_ns, window.start_ns);
        double end = process->end_ns ? fmin((double)process->end_ns, run_end) : run_end;
        if (end - start >= fmax(SHORTEST_LIFE, (run_end - (double)window.start_ns) / 2) &&
            only_grows(own, next - first, start, end, &growth) && growth.bytes > greatest.bytes)
            greatest = growth;
    }
    return greatest;
}

void resident_lead_growth(const struct query *query, struct result *result)
{
    const struct store *store = query->store;
    struct size_growth growth = greatest_growth(query);
    if (!growth.process)
        return;
    result_lead(result,
                "The resident size of %s only grows: from %s at %s to %s, by %s a second.%s",
                process_label(store, growth.process), number_bytes(growth.from_bytes).text,
                number_time(growth.from_ns).text, number_bytes(growth.to_bytes).text,
                number_bytes(growth.bytes_per_s).text,
                resident_part_end(store) > 1 ? "" : " To see what holds it, record with --heap.");
    result_summary(result, "resident_growth_bytes_per_s",
                   json_of_number(round(growth.bytes_per_s)));
}
