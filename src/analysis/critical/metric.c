#include "analysis/critical/metric.h"

#include "store/tables/page/part.h"
#include "store/tables/property.h"

/* Less of the path than this is not worth a warning. */
#define NOTICEABLE 0.05

struct error *graph_check(const struct graph *graph)
{
    if (store_is_part(graph->store))
        return error_new("this needs the whole run, of which only a selection is at hand");
    return graph->jobs.count
               ? NULL
               : error_new("this profile does not say when its threads ran and waited, so it has "
                           "no critical path. Use `dwell record`, without --no-waits");
}

/* Only a recorder that names each thread's creator notes timeouts and the ends of pipes. */
static bool lacks_wait_details(const struct graph *graph)
{
    for (thread_id id = 1; id < graph->thread_count; id++)
        if (graph->threads[id].birth.waker && !thread_at(graph->store, id)->creator)
            return true;
    return false;
}

void critical_path_doubts(const struct critical_path *path, const struct graph *graph,
                          struct strings *doubts)
{
    const struct store *store = graph->store;
    double elapsed = (double)GREATER(path->elapsed_ns, 1), queued = 0;
    vector_for_each (step, &path->steps)
        queued += (double)step->runnable_ns;
    size_t absent = 0;
    bool has_ended = true;
    for (run_id id = 1; id < run_end(store); id++)
        absent += !graph->runs[id].is_in_graph;
    vector_for_each (job, &graph->jobs)
        has_ended &= job->has_ended;

    if ((double)path->doubtful_ns >= NOTICEABLE * elapsed)
        vector_push(doubts, xformat("%.0f%% of the critical path is in doubt: the recording does "
                                    "not tell which thread ended some waits, if any did. "
                                    "`--view critical` shows where.",
                                    100 * (double)path->doubtful_ns / elapsed));
    if (queued >= 4 * NOTICEABLE * elapsed)
        vector_push(doubts, xformat("The critical path waits for a core for %.0f%% of its time, so "
                                    "work that is not on it delays the run too.",
                                    100 * queued / elapsed));
    if (!has_ended && graph->thread_count > 2)
        vector_push(doubts, xstrdup("The recording does not hold the program's end, so the "
                                    "critical path is that of its busiest thread."));
    if (lacks_wait_details(graph))
        vector_push(doubts, xstrdup("This profile does not say which waits timed out, or who had "
                                    "the other end of a pipe or socket. The critical path is "
                                    "inferred from timing alone."));
    if (absent)
        vector_push(doubts,
                    xformat("The critical path leaves out %zu of the runs, which do not say "
                            "when their threads ran and waited.",
                            absent));
}

/* stack_push() would first index every stack, which takes longer than reading them did. */
stack_id critical_unsampled_stack(struct store *store)
{
    location_id marker = location_of_marker(store, MARKER_UNSAMPLED);
    for (stack_id id = 1; id < stack_end(store); id++)
        if (stack_at(store, id)->location == marker && !stack_at(store, id)->caller)
            return id;
    return stack_add(store, &(struct stack){0, marker});
}

static void add_samples(struct store *store, const struct path_shares *shares)
{
    metric_id metric = metric_named(store, METRIC_CRITICAL, UNIT_NANOSECONDS, QUALITY_ESTIMATED);
    AUTO_FREE measure_id *measures = xcalloc(measure_end(store), sizeof *measures);
    stack_id unsampled = 0;
    vector_for_each (share, shares) {
        struct sample sample = share->sample;
        if (!sample.weight)
            continue;
        if (!measures[sample.measure]) {
            struct measure measure = *measure_at(store, sample.measure);
            measure.metric = metric;
            measures[sample.measure] = measure_intern(store, &measure);
        }
        if (!sample.stack && !unsampled)
            unsampled = critical_unsampled_stack(store);
        sample.measure = measures[sample.measure];
        sample.stack = sample.stack ? sample.stack : unsampled;
        sample_add(store, &sample);
    }
}

struct error *critical_shares(const struct store *store, struct path_shares *shares,
                              struct strings *doubts)
{
    table_for_each (row, kept_share, store)
        vector_push(shares, (struct path_share){.sample = {row->time_ns, row->weight, row->thread,
                                                           row->stack, row->measure, row->count}});
    table_for_each (property, property, store)
        if (!strcmp(text_at(store, property->name), PROPERTY_PATH_DOUBT))
            vector_push(doubts, xstrdup(text_at(store, property->text)));
    if (shares->count || store_is_part(store))
        return NULL;
    AUTO(graph_free) struct graph graph = {0};
    AUTO(critical_path_free) struct critical_path path = {0};
    graph_build(&graph, store);
    TRY(graph_check(&graph));
    critical_path_find(&path, &graph);
    critical_path_share_out(&path, &graph, shares);
    critical_path_doubts(&path, &graph, doubts);
    return NULL;
}

static struct error *add_metric(struct store *store)
{
    AUTO(vector_free) struct path_shares shares = {0};
    AUTO(strings_free) struct strings doubts = {0};
    TRY(critical_shares(store, &shares, &doubts));
    add_samples(store, &shares);
    vector_for_each (doubt, &doubts)
        run_warn(store, 0, "%s", *doubt);
    return NULL;
}

struct error *query_open_any(struct query *query, const struct profile *profile,
                             const struct query_options *options)
{
    *query = (struct query){0};
    if (options_want_critical(options) && !metric_find(profile->store, METRIC_CRITICAL))
        TRY(add_metric(profile->store));
    return query_open(query, profile, options);
}
