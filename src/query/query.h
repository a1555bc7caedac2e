/* A query is a profile seen through the options that every reading command takes. It says which
 * samples count, and which frames a stack shows. query/sums/tree.h adds them up. */
#pragma once

#include "query/amount.h"
#include "store/profile/profile.h"

#define METRIC_WALL "wall"
#define METRIC_SAMPLES "samples"
#define METRIC_CRITICAL "critical" /* see analysis/critical/metric.h */
/* What to call the stacks of which --hide left no frame. */
#define MARKER_HIDDEN "[hidden]"

/* Zeroed, they select everything. docs/start/reading.md gives their syntax. */
struct query_options {
    const char *metric; /* NULL: cpu, or else the first that the profile has */
    const char *focus, *ignore, *hide;
    const char *thread, *process, *rank, *run;
    const char *time;
    const char *frame, *task;
    double slowest; /* percent */
    bool no_inline;

    /* These shape the result, and select nothing. */
    const char *sort;
    long limit;
    const char *from;   /* the function at which a tree or the graph starts */
    const char *search; /* which rows to keep, by their names */
    const char *across; /* what --view balance sets against each other */
    bool per_thread, keep_recursion, with_callees;
    bool all_rows; /* also those that text would leave out, as JSON and CSV want them */
};

static inline bool query_options_select_time(const struct query_options *options)
{
    return options->time || options->frame || options->task || options->slowest > 0;
}

/* A stored metric, or one of the two that are derived: wall and samples. */
struct query_metric {
    const char *name;
    enum metric_unit unit;
    enum metric_quality quality;
    metric_id stored[2]; /* those that add up to it; 0 where there is none */
    bool counts_samples;
};

struct query {
    const struct profile *profile;
    const struct store *store;
    struct query_options options;
    struct query_metric metric;
    struct selection *selection;
};

/* The profile and the options' texts must outlive the query. `options` may be NULL. An option that
 * names nothing in the profile is an error. The query needs query_close() even after a failure. */
MUST_USE struct error *query_open(struct query *query, const struct profile *profile,
                                  const struct query_options *options);
void query_close(struct query *query);

/* False when the profile did not measure it. */
bool query_find_metric(const struct query *query, const char *name, struct query_metric *metric);

/* Wall time, or CPU time where waits were not measured. False when it has neither. */
bool query_find_time_metric(const struct query *query, struct query_metric *metric);
/* For each run, whether it measured the query's metric. The caller frees it. */
bool *query_runs_with_metric(const struct query *query);

/* Whether any option leaves samples out. */
bool query_is_narrowed(const struct query *query);
/* By --run and --rank. */
bool query_keeps_run(const struct query *query, run_id run);
/* By those, --process and --thread. */
bool query_keeps_thread(const struct query *query, thread_id thread);
/* By --focus and --ignore. */
bool query_keeps_stack(const struct query *query, stack_id stack);
/* By the thread, --time, --frame, --task and --slowest. */
bool query_keeps_time(const struct query *query, thread_id thread, uint64_t time_ns);
/* How much of an interval of a thread's life those keep. */
uint64_t query_kept_length(const struct query *query, thread_id thread, uint64_t start_ns,
                           uint64_t length_ns);
/* By --hide. */
bool query_hides(const struct query *query, function_id function);

/* What a sample adds to a metric under all the options, or false when it adds nothing. A wait is
 * cut to the selected time. */
bool query_weigh(const struct query *query, const struct query_metric *metric,
                 const struct sample *sample, struct amount *amount);

struct weighed_sample {
    sample_id id;
    stack_id stack;
    struct amount amount;
};

/* Samples are weighed a batch ahead of their use, so that the cache misses of that overlap. */
struct weighed_batch {
    const sample_id *ids; /* the samples to look at; NULL: all */
    uint32_t seen, all;
    measure_id usual;
    uint32_t count;
    struct weighed_sample items[256];
};

struct weighed_batch query_first_batch(const struct query *query,
                                       const struct query_metric *metric);
/* False once no sample is left. */
bool query_weigh_batch(const struct query *query, const struct query_metric *metric,
                       struct weighed_batch *batch);

/* `each` points at every sample that adds to the metric, in turn. It cannot be left by `break`. */
#define query_for_each(each, query, metric)                                                        \
    for (struct weighed_batch batch_ = query_first_batch(query, metric);                           \
         query_weigh_batch(query, metric, &batch_);)                                               \
        for (const struct weighed_sample *each = batch_.items; each < batch_.items + batch_.count; \
             each++)

/* Within query_for_each(), a stack that comes soon, for fetching its data ahead. */
#define batch_stack_ahead(each) ((each) + 16 < batch_.items + batch_.count ? (each)[16].stack : 0)

/* Equal for queries of one store that weigh all stacks alike; see query/memo.h. The caller frees
 * it. */
char *query_key(const struct query *query, const struct query_metric *metric);

/* query_weigh() in the sample's own metric, whichever that is; 0 when the options leave it out. */
uint64_t query_kept_weight(const struct query *query, const struct sample *sample);

struct frame {
    function_id function;
    site_id site;         /* the line in that function */
    location_id location; /* shared by a function and all that were inlined into it there */
    bool inlined;
};

struct frames VECTOR(struct frame);

/* Appends a location's frames, outermost first, after --hide and --no-inline. */
void query_location_frames(const struct query *query, location_id location, struct frames *frames);
/* Replaces `frames` with a stack's, from root to leaf. For many stacks, build a tree instead. */
void query_stack_frames(const struct query *query, stack_id stack, struct frames *frames);
/* The function of the innermost of those, or 0. */
function_id query_stack_leaf(const struct query *query, stack_id stack);
