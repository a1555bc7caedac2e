#include "analysis/critical/metric.h"
#include "base/map.h"
#include "base/search.h"
#include "query/numbers.h"
#include "query/origin.h"
#include "store/profile/commands.h"
#include "table/view.h"

#include <math.h>

enum {
    STRETCHES_IN_TEXT = 20,
    THREADS_IN_TEXT = 10,
};

/* The time on the path of a stretch or a thread, and where most of it is. */
struct path_total {
    double running_ns, runnable_ns, waited_ns;
    double most_ns;
    function_id most;
    uint32_t index; /* of the stretch, or the thread's id */
};

struct path_report {
    const struct query *query;
    struct graph graph;
    struct critical_path path;
    struct path_total *stretches, *threads, whole;
};

static void report_free(struct path_report *report)
{
    free(report->stretches);
    free(report->threads);
    critical_path_free(&report->path);
    graph_free(&report->graph);
}

static double total_ns(const struct path_total *total)
{
    return total->running_ns + total->runnable_ns + total->waited_ns;
}

static void add_to(struct path_total *total, struct map *by_function, uint32_t index,
                   function_id function, enum wait_kind wait, uint64_t weight)
{
    total->index = index;
    *(!wait                   ? &total->running_ns
      : wait == WAIT_RUNNABLE ? &total->runnable_ns
                              : &total->waited_ns) += (double)weight;
    uint64_t sum = map_insert(by_function, map_key_pair(index, function))->value += weight;
    if (function && (double)sum > total->most_ns) {
        total->most_ns = (double)sum;
        total->most = function;
    }
}

static uint64_t kept_weight(const struct query *query, const struct sample *sample)
{
    if (!query_keeps_thread(query, sample->thread) ||
        (sample->stack ? !query_keeps_stack(query, sample->stack) : query->options.focus != NULL))
        return 0;
    if (measure_at(query->store, sample->measure)->wait)
        return query_kept_length(query, sample->thread, sample->time_ns, sample->weight);
    return query_keeps_time(query, sample->thread, sample->time_ns) ? sample->weight : 0;
}

static void add_up(struct path_report *report)
{
    const struct store *store = report->query->store;
    const struct critical_path *path = &report->path;
    AUTO(vector_free) struct path_shares shares = {0};
    AUTO(map_free) struct map of_stretches = {0}, of_threads = {0}, of_whole = {0};
    AUTO_FREE function_id *functions = xcalloc(stack_end(store), sizeof *functions);
    critical_path_share_out(path, &report->graph, &shares);
    report->stretches = xcalloc(path->stretches.count + 1, sizeof *report->stretches);
    report->threads = xcalloc(thread_end(store), sizeof *report->threads);
    vector_for_each (share, &shares) {
        const struct sample *sample = &share->sample;
        uint64_t weight = kept_weight(report->query, sample);
        if (!weight)
            continue;
        if (!functions[sample->stack])
            functions[sample->stack] =
                site_at(store, stack_program_call(store, sample->stack).site)->function;
        function_id function = functions[sample->stack];
        enum wait_kind wait = measure_at(store, sample->measure)->wait;
        add_to(&report->stretches[share->stretch], &of_stretches, share->stretch, function, wait,
               weight);
        add_to(&report->threads[sample->thread], &of_threads, sample->thread, function, wait,
               weight);
        add_to(&report->whole, &of_whole, 0, 0, wait, weight);
    }
}

static const struct column total_columns[] = {
    {"critical_us", "On path", .type = COLUMN_TIME},
    {"critical_pct", "Share", COLUMN_PERCENT, .bar = true},
    {"running_us", .type = COLUMN_TIME},
    {"runnable_us", "Runnable", COLUMN_TIME, .optional = 3},
    {"blocked_us", "Blocked", COLUMN_TIME, .optional = 2},
    {"run", .type = COLUMN_ID},
    {"rank", "Rank", .type = COLUMN_ID},
    {"pid", .type = COLUMN_ID},
    {"tid", "TID", COLUMN_ID, .optional = 1},
    {"thread", .type = COLUMN_TEXT},
    {"process", .type = COLUMN_TEXT},
    {"_who", "Thread", .type = COLUMN_TEXT},
    {"name", "Mostly in", .type = COLUMN_NAME},
};

static void put_total(const struct path_report *report, const struct path_total *total,
                      thread_id id, struct result *result)
{
    const struct store *store = report->query->store;
    const struct thread *thread = thread_at(store, id);
    const struct process *process = process_at(store, thread->process);
    const struct run *run = run_at(store, process->run);
    const char *label = process_label(store, thread->process);
    result_number(result, "critical_us", total_ns(total));
    result_number(result, "critical_pct",
                  100 * total_ns(total) / fmax(total_ns(&report->whole), 1));
    result_number(result, "running_us", total->running_ns);
    result_number(result, "runnable_us", total->runnable_ns);
    result_number(result, "blocked_us", total->waited_ns);
    result_number(result, "run", process->run);
    result_number(result, "rank", run->has_rank ? (double)run->rank : NAN);
    result_number(result, "pid", process->pid);
    result_number(result, "tid", thread->tid);
    result_text(result, "thread", text_at(store, thread->name));
    result_text(result, "process", label);
    result_text(result, "_who",
                thread->name == process->name ? label : text_at(store, thread->name));
    result_text(result, "name", total->most ? function_name(store, total->most) : NULL);
}

static int compare_totals(const void *left, const void *right)
{
    const struct path_total *a = left, *b = right;
    return total_ns(a) != total_ns(b) ? COMPARE(total_ns(b), total_ns(a))
                                      : COMPARE(a->index, b->index);
}

/* Text shows only the longest stretches. */
static double shortest_shown(const struct path_report *report)
{
    size_t count = report->path.stretches.count;
    if (count <= STRETCHES_IN_TEXT)
        return 0;
    AUTO_FREE struct path_total *sorted = xmemdup(report->stretches, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_totals);
    return fmax(total_ns(&sorted[STRETCHES_IN_TEXT]), total_ns(&report->whole) / 1000);
}

static void add_stretches(const struct path_report *report, struct result *result)
{
    static const char *const evidence[] = {"seen", "inferred", "doubtful"};
    static const struct column times[] = {{"start_us", "Start", .type = COLUMN_TIME},
                                          {"end_us", .type = COLUMN_TIME}};
    static const struct column edges[] = {
        {"edge", "Hands on by", .type = COLUMN_TEXT},
        {"evidence", "Evidence", .type = COLUMN_TEXT},
        {"inferred", .type = COLUMN_FLAG},
        {"next_tid", "To", COLUMN_ID, .optional = 4},
    };
    result_columns(result, times, LENGTH(times));
    result_columns(result, total_columns, LENGTH(total_columns));
    result_columns(result, edges, LENGTH(edges));
    double shortest = shortest_shown(report);
    vector_for_each (stretch, &report->path.stretches) {
        const struct path_total *total = &report->stretches[stretch - report->path.stretches.items];
        if (!total_ns(total) && query_is_narrowed(report->query))
            continue;
        uint64_t offset = graph_time(&report->graph, stretch->thread, 0);
        result_row(result)->minor = shortest && total_ns(total) <= shortest;
        result_number(result, "start_us", (double)(GREATER(stretch->start_ns, offset) - offset));
        result_number(result, "end_us", (double)(GREATER(stretch->end_ns, offset) - offset));
        put_total(report, total, stretch->thread, result);
        if (!stretch->kind)
            continue;
        result_text(result, "edge", edge_kind_name(stretch->kind));
        result_text(result, "evidence", evidence[stretch->evidence]);
        result_number(result, "inferred", stretch->evidence != EDGE_SEEN);
        result_number(result, "next_tid", thread_at(report->query->store, stretch->next)->tid);
    }
}

static size_t add_threads(struct path_report *report, struct result *section)
{
    size_t count = 0, all = report->graph.thread_count;
    qsort(report->threads, all, sizeof *report->threads, compare_totals);
    result_columns(section, total_columns, LENGTH(total_columns));
    section->text_limit = THREADS_IN_TEXT;
    for (; count < all && total_ns(&report->threads[count]); count++) {
        result_row(section);
        put_total(report, &report->threads[count], report->threads[count].index, section);
    }
    return count;
}

static void add_edges(const struct path_report *report, struct result *section)
{
    static const struct column columns[] = {
        {"seen", "Seen", .type = COLUMN_COUNT},
        {"inferred", "Inferred", .type = COLUMN_COUNT},
        {"doubtful", "Doubtful", .type = COLUMN_COUNT},
        {"edge", "Edge", .type = COLUMN_TEXT},
    };
    double counts[EDGE_KIND_COUNT][EDGE_DOUBTFUL + 1] = {0};
    vector_for_each (stretch, &report->path.stretches)
        counts[stretch->kind][stretch->evidence] +=
            !query_is_narrowed(report->query) ||
            total_ns(&report->stretches[stretch - report->path.stretches.items]);
    result_columns(section, columns, LENGTH(columns));
    for (enum edge_kind kind = EDGE_FORK; kind < EDGE_KIND_COUNT; kind++) {
        if (!counts[kind][EDGE_SEEN] && !counts[kind][EDGE_INFERRED] &&
            !counts[kind][EDGE_DOUBTFUL])
            continue;
        result_row(section);
        for (enum edge_evidence evidence = EDGE_SEEN; evidence <= EDGE_DOUBTFUL; evidence++)
            result_number(section, columns[evidence].key, counts[kind][evidence]);
        result_text(section, "edge", edge_kind_name(kind));
    }
}

static struct error *build(const struct query *query, struct result *result)
{
    AUTO(report_free) struct path_report report = {.query = query};
    graph_build(&report.graph, query->store);
    TRY(graph_check(&report.graph));
    critical_path_find(&report.path, &report.graph);
    add_up(&report);
    add_stretches(&report, result);
    size_t threads = add_threads(&report, result_section(result, "threads", "Threads on the path"));
    if (report.path.stretches.count > report.graph.jobs.count)
        add_edges(&report, result_section(result, "edges", "Edges between them"));

    double elapsed = (double)GREATER(report.path.elapsed_ns, 1);
    double shared = 100 * (double)report.path.shared_ns / elapsed;
    result_title(result, "The critical path: %s in %s and %s",
                 number_time(total_ns(&report.whole)).text,
                 number_of((double)result->rows.count, "stretch", "stretches").text,
                 number_of((double)threads, "thread", "threads").text);
    if (shared >= 1)
        result_note(result,
                    "For %.0f%% of it, waits were too short to follow one by one. There the "
                    "path stays with the thread that waits least.",
                    shared);
    result_summary(result, "critical_us", json_of_time(total_ns(&report.whole)));
    result_summary(result, "doubtful_pct",
                   json_of_number(100 * (double)report.path.doubtful_ns / elapsed));
    result_summary(result, "statistical_pct", json_of_number(shared));
    /* With the metric, they are among the profile's warnings. */
    if (!metric_find(query->store, METRIC_CRITICAL))
        critical_path_doubts(&report.path, &report.graph, &result->warnings);
    return NULL;
}

const struct view view_critical = {
    .name = "critical",
    .summary = "The chain of threads that set the elapsed time",
    .build = build,
};
