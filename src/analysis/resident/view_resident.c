#include "analysis/resident/leads.h"
#include "query/numbers.h"
#include "query/resident/division.h"
#include "query/resident/sizes.h"
#include "store/profile/commands.h"
#include "store/tables/property.h"
#include "table/view.h"

#include <math.h>

enum {
    MOST_TOUCHERS = 10,
    LEAST_MENTIONED = 1 << 19,
};

/* With the agent, and without. */
static const char *const meanings[][2] = {
    [RESIDENT_HEAP] = {"blocks that are allocated", "the area of brk, in use or free"},
    [RESIDENT_ALLOCATOR] = {"held but free, and overhead", "only where the agent was"},
    [RESIDENT_MAPPINGS] = {"the program's own mmap", "other anonymous memory"},
    [RESIDENT_STACKS] = {"of threads"},
    [RESIDENT_FILES] = {"code and mapped files"},
    [RESIDENT_SHARED] = {"shared memory"},
    [RESIDENT_OTHER] = {"variables, and dwell's agent", "variables"},
};

/* The most that the kernel counted in any one process, which a scan may have missed. */
static uint64_t kernel_peak(const struct query *query, run_id run)
{
    const struct store *store = query->store;
    const thread_id *threads = query_process_threads(query);
    bool by_time = query_options_select_time(&query->options);
    uint64_t peak = query_is_narrowed(query) || run_at(store, run)->paused_ns
                        ? 0
                        : run_property(store, run, PROPERTY_RESIDENT_PEAK);
    table_for_each (row, resident_size, store)
        if (threads[row->process] && process_at(store, row->process)->run == run &&
            query_keeps_time(query, threads[row->process], row->time_ns))
            peak = GREATER(peak, by_time ? row->bytes : row->greatest_bytes);
    return peak;
}

static bool is_beyond(uint64_t counted, uint64_t scanned)
{
    return counted > scanned + scanned / 30;
}

/* The agent's own memory may have made a later scan greater than the peak. */
static uint64_t greatest_scan(const struct query *query, run_id run)
{
    AUTO(vector_free) struct resident_divisions divisions = {0};
    query_resident_divisions(query, run, &divisions);
    uint64_t greatest = 0;
    vector_for_each (division, &divisions)
        greatest = GREATER(greatest, division->total_bytes);
    return greatest;
}

static void add_rows(const struct resident_division *peak, uint64_t unseen, struct result *result)
{
    static const struct column columns[] = {
        {"bytes", "Resident", .type = COLUMN_BYTES},
        {"share_pct", "Share", COLUMN_PERCENT, .bar = true},
        {"name", "Part", .type = COLUMN_TEXT},
        {"meaning", "What it is", COLUMN_TEXT, .optional = 1},
    };
    result_columns(result, columns, LENGTH(columns));
    bool lacks_agent = 2 * peak->bytes_without_agent > peak->total_bytes;
    for (enum resident_use use = 0; use <= RESIDENT_OTHER; use++) {
        double bytes = (double)(peak->bytes[use] + (use == RESIDENT_OTHER ? unseen : 0));
        if (use == RESIDENT_ALLOCATOR && peak->bytes_without_agent == peak->total_bytes)
            continue;
        result_row(result);
        result_number(result, "bytes", bytes);
        result_number(result, "share_pct", 100 * bytes / (double)(peak->total_bytes + unseen));
        result_text(result, "name", resident_use_name(use));
        result_text(result, "meaning", meanings[use][lacks_agent && meanings[use][1]]);
    }
}

static void note_sampling(const struct query *query, const struct resident_division *peak,
                          struct result *result)
{
    AUTO(vector_free) struct resident_samples samples = {0};
    query_resident_samples(query, peak, &samples);
    double variance = 0;
    vector_for_each (sample, &samples)
        variance += amount_of((double)sample->weight, sample->count).variance;
    double margin = 1.96 * sqrt(variance);
    if (margin > (double)peak->total_bytes / 100)
        result_note(
            result,
            "Small blocks are sampled, so up to %s may belong on the other side of the line "
            "between heap and allocator (95%% interval).",
            number_bytes(margin).text);
}

/* The kernel keeps no peak of several processes together. */
static void warn_of_greater_total(const struct query *query, run_id run, uint64_t shown,
                                  struct result *result)
{
    AUTO(vector_free) struct resident_points points = {0};
    query_resident_sizes(query, run, 0, &points);
    struct resident_point greatest = {0};
    vector_for_each (point, &points)
        greatest = point->bytes > greatest.bytes ? *point : greatest;
    shown = GREATER(shown, greatest_scan(query, run));
    if (greatest.bytes > shown + GREATER(shown / 10, LEAST_MENTIONED))
        result_warn(result, "At %s the processes together had about %s, but no scan was made then.",
                    number_time((double)greatest.time_ns).text,
                    number_bytes((double)greatest.bytes).text);
}

static void add_notes(const struct query *query, const struct resident_division *peak,
                      uint64_t unseen, struct result *result)
{
    if (peak->processes > 1)
        result_note(result,
                    "Of %zu processes; a page that several have counts once. The largest is %s: "
                    "see --process %u.",
                    peak->processes, process_label(query->store, peak->largest),
                    process_at(query->store, peak->largest)->pid);
    if (2 * peak->bytes_without_agent < peak->total_bytes)
        note_sampling(query, peak, result);
    if (peak->bytes_without_agent > peak->total_bytes / 50)
        result_warn(
            result,
            "No allocations were seen in the programs that held %s of this, so their live blocks "
            "cannot be told from free ones, nor an allocator's mappings from their own.",
            number_bytes((double)peak->bytes_without_agent).text);
    bool was_missed =
        unseen && is_beyond(peak->total_bytes + unseen, greatest_scan(query, peak->run));
    uint64_t agent_bytes = peak->agent_bytes + (was_missed ? 0 : unseen);
    if (agent_bytes > GREATER(peak->total_bytes / 100, LEAST_MENTIONED))
        result_note(result, "%s of 'other' is dwell's own, and is not there without it.",
                    number_bytes((double)agent_bytes).text);
    if (was_missed && unseen > LEAST_MENTIONED)
        result_warn(result,
                    "The peak passed between two scans. The parts are those at %s, and the %s that "
                    "the kernel counted beyond them are under 'other'.",
                    number_time((double)peak->time_ns).text, number_bytes((double)unseen).text);
}

static struct error *no_division(const struct query *query)
{
    if (resident_part_end(query->store) == 1)
        return error_new(
            "this profile does not divide the resident size; use: dwell record --heap");
    return error_new("the pages were not scanned in the time or the processes that were chosen");
}

static struct error *build(const struct query *query, struct result *result)
{
    struct resident_division peak = {0}, other;
    size_t runs = 0;
    for (run_id run = 1; run < run_end(query->store); run++)
        if (query_resident_peak(query, run, &other)) {
            peak = other.total_bytes > peak.total_bytes ? other : peak;
            runs++;
        }
    if (!peak.total_bytes)
        return no_division(query);
    uint64_t counted = kernel_peak(query, peak.run);
    uint64_t unseen = is_beyond(counted, peak.total_bytes) ? counted - peak.total_bytes : 0;

    resident_lead_death(query, result);
    resident_lead_growth(query, result);
    result_title(result, "Resident size at its greatest: %s, at %s",
                 number_bytes((double)(peak.total_bytes + unseen)).text,
                 number_time((double)peak.time_ns).text);
    add_rows(&peak, unseen, result);
    result_summary(result, "resident_bytes", json_of_number((double)(peak.total_bytes + unseen)));
    result_summary(result, "resident_at_us", json_of_time((double)peak.time_ns));
    if (runs > 1)
        result_note(result, "This is run %u, the largest of %zu.", peak.run, runs);
    add_notes(query, &peak, unseen, result);
    if (!query_options_select_time(&query->options))
        warn_of_greater_total(query, peak.run, peak.total_bytes + unseen, result);
    resident_add_touches(query, MOST_TOUCHERS, result);
    return NULL;
}

const struct view view_resident = {
    .name = "resident",
    .summary = "The greatest resident size, divided into heap, allocator, stacks and the rest",
    .build = build,
};
