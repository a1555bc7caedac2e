/* --time, and the intervals of --frame, --task and --slowest. */
#include "query/select/selection.h"

#include "base/clock.h"
#include "base/search.h"
#include "store/tables/page/part.h"

#include <string.h>

/* Reads seconds, or a number with a unit. An empty text leaves `ns` as it is. */
static bool parse_moment(const char *text, uint64_t *ns)
{
    static const struct {
        const char *suffix;
        double ns;
    } units[] = {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}, {"min", 60e9}};
    char *end;
    double value = strtod(text, &end);
    for (size_t i = 0; i < LENGTH(units) && end != text; i++)
        if (strcmp(end, units[i].suffix) == 0 && value >= 0 && value * units[i].ns < 1e19) {
            *ns = (uint64_t)(value * units[i].ns + 0.5);
            return true;
        }
    return !*text;
}

static struct error *parse_window(const char *text, struct selection *selection)
{
    const char *dots = strstr(text, "..");
    AUTO_FREE char *from = dots ? xstrndup(text, (size_t)(dots - text)) : NULL;
    if (!dots || !parse_moment(from, &selection->from_ns) ||
        !parse_moment(dots + 2, &selection->to_ns))
        return error_new("--time needs FROM..TO in seconds from the start, such as 1.5..3, 200ms.. "
                         "or ..2, not '%s'",
                         text);
    if (selection->from_ns >= selection->to_ns)
        return error_new("--time %s does not end after it starts", text);
    return NULL;
}

static int by_start(const void *first, const void *second)
{
    const struct time_range *a = first, *b = second;
    return COMPARE(a->start_ns, b->start_ns);
}

/* Adds the ranges of a wider scope, sorts them all, and joins those that touch. */
static const struct time_ranges *settle(struct time_ranges *own, const struct time_ranges *wider)
{
    if (!own)
        return wider;
    vector_for_each (range, wider)
        vector_push(own, *range);
    vector_sort(own, by_start);
    size_t count = 0;
    vector_for_each (range, own) {
        struct time_range *last = count ? &own->items[count - 1] : NULL;
        if (last && range->start_ns <= last->end_ns)
            last->end_ns = GREATER(last->end_ns, range->end_ns);
        else if (range->start_ns < range->end_ns)
            own->items[count++] = *range;
    }
    own->count = count;
    return own;
}

static void index_ranges(const struct store *store, const struct time_ranges *ranges,
                         struct selection *selection)
{
    struct map *lists = &selection->range_lists;
    vector_for_each (range, ranges) {
        uint64_t scope = map_key_pair(range->thread ? 0 : range->process, range->thread);
        struct map_entry *entry = map_insert(lists, scope);
        if (!entry->pointer)
            entry->pointer = xcalloc(1, sizeof(struct time_ranges));
        vector_push((struct time_ranges *)entry->pointer, *range);
    }

    static const struct time_ranges none;
    const struct time_ranges *for_all = settle(map_pointer(lists, 0), &none);
    AUTO_FREE const struct time_ranges **for_process =
        xcalloc(process_end(store), sizeof *for_process);
    for (process_id id = 1; id < process_end(store); id++)
        for_process[id] = settle(map_pointer(lists, map_key_pair(id, 0)), for_all);
    selection->ranges_for = xcalloc(thread_end(store), sizeof *selection->ranges_for);
    selection->ranges_for[0] = &none;
    for (thread_id id = 1; id < thread_end(store); id++)
        selection->ranges_for[id] = settle(map_pointer(lists, map_key_pair(0, id)),
                                           for_process[thread_at(store, id)->process]);
}

struct error *select_time(const struct query *query, struct selection *selection)
{
    const struct query_options *options = &query->options;
    selection->to_ns = UINT64_MAX;
    if (options->time)
        TRY(parse_window(options->time, selection));
    table_for_each (window, kept_window, query->store)
        if (window->end_ns) {
            selection->from_ns = GREATER(selection->from_ns, window->start_ns);
            selection->to_ns =
                GREATER(LESSER(selection->to_ns, window->end_ns), selection->from_ns + 1);
        }
    bool names_marks = options->frame || options->task || options->slowest > 0;
    selection->by_marks = names_marks || kept_mark_end(query->store) > 1;
    selection->by_time = selection->by_marks || options->time;
    if (!selection->by_time)
        return NULL;

    selection->narrowed = true;
    for (run_id id = 1; id < run_end(query->store); id++)
        if (selection->keeps_run[id] && !run_at(query->store, id)->has_times)
            return error_new("this profile does not say when its samples were taken, so it cannot "
                             "be narrowed by time");
    if (selection->by_marks) {
        AUTO(vector_free) struct time_ranges ranges = {0};
        if (names_marks)
            TRY(marked_ranges(query->store, options, &ranges));
        else
            table_for_each (mark, kept_mark, query->store)
                vector_push(&ranges, (struct time_range){mark->process, mark->thread,
                                                         mark->start_ns, mark->end_ns});
        index_ranges(query->store, &ranges, selection);
    }
    return NULL;
}

uint64_t query_kept_length(const struct query *query, thread_id thread, uint64_t start_ns,
                           uint64_t length_ns)
{
    const struct selection *selection = query->selection;
    uint64_t end_ns = start_ns + LESSER(length_ns, UINT64_MAX - start_ns);
    start_ns = GREATER(start_ns, selection->from_ns);
    end_ns = LESSER(end_ns, selection->to_ns);
    if (!selection->keeps_thread[thread] || start_ns >= end_ns)
        return 0;
    if (!selection->by_marks)
        return end_ns - start_ns;

    const struct time_ranges *ranges = selection->ranges_for[thread];
    size_t first = PARTITION_POINT(i, ranges->count, ranges->items[i].end_ns <= start_ns);
    uint64_t kept = 0;
    for (size_t i = first; i < ranges->count && ranges->items[i].start_ns < end_ns; i++)
        kept +=
            LESSER(end_ns, ranges->items[i].end_ns) - GREATER(start_ns, ranges->items[i].start_ns);
    return kept;
}

bool query_keeps_time(const struct query *query, thread_id thread, uint64_t time_ns)
{
    return query_kept_length(query, thread, time_ns, 1) > 0;
}

void query_kept_ranges(const struct query *query, run_id run, struct time_ranges *ranges)
{
    const struct selection *selection = query->selection;
    struct time_range window = query_window(query);
    const struct time_ranges whole = {&window, 1, 1}, *last = NULL;
    for (thread_id id = 1; id < thread_end(query->store); id++) {
        const struct time_ranges *own = selection->by_marks ? selection->ranges_for[id] : &whole;
        if (!selection->keeps_thread[id] || thread_run(query->store, id) != run || own == last)
            continue;
        vector_for_each (range, own)
            vector_push(ranges,
                        (struct time_range){.start_ns = GREATER(range->start_ns, window.start_ns),
                                            .end_ns = LESSER(range->end_ns, window.end_ns)});
        last = own;
    }
    settle(ranges, &(struct time_ranges){0});
}

struct time_range query_window(const struct query *query)
{
    return (struct time_range){.start_ns = query->selection->from_ns,
                               .end_ns = query->selection->to_ns};
}
