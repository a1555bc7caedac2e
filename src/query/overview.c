#include "query/overview.h"

#include "base/string_map.h"
#include "query/cache.h"
#include "query/memo.h"
#include "query/overlay.h"

#include <math.h>

enum {
    TRUNCATED = 1,
    INFERRED = 2,
    ENOUGH_SAMPLES = 100,
};

struct run_interval {
    double start, end;
};

static int by_start(const void *first, const void *second)
{
    const struct run_interval *a = first, *b = second;
    return COMPARE(a->start, b->start);
}

static double wall_time(const struct query *query)
{
    AUTO(vector_free) struct VECTOR(struct run_interval) ranks = {0};
    double wall = 0;
    for (run_id id = 1; id < run_end(query->store); id++) {
        const struct run *run = run_at(query->store, id);
        if (!query_keeps_run(query, id) || run->times_distorted)
            continue;
        double start =
            (double)(int64_t)(run->started_unix_ns - run_at(query->store, 1)->started_unix_ns);
        if (run->has_rank)
            vector_push(&ranks, (struct run_interval){start, start + (double)run->wall_ns});
        else
            wall += (double)run->wall_ns;
    }
    vector_sort(&ranks, by_start);
    double covered_to = -INFINITY;
    vector_for_each (rank, &ranks) {
        wall += fmax(rank->end - fmax(rank->start, covered_to), 0);
        covered_to = fmax(covered_to, rank->end);
    }
    return wall > 0 ? wall : NAN;
}

static uint8_t *marks_of_stacks(const struct store *store)
{
    AUTO_FREE uint8_t *of_location = xcalloc(location_end(store), 1);
    for (location_id id = 1; id < location_end(store); id++) {
        function_id function = site_at(store, location_at(store, id)->site)->function;
        of_location[id] = function_is_marker(store, function, MARKER_TRUNCATED)  ? TRUNCATED
                          : function_is_marker(store, function, MARKER_INFERRED) ? INFERRED
                                                                                 : 0;
    }
    uint8_t *marks = xcalloc(stack_end(store), 1);
    for (stack_id id = 1; id < stack_end(store); id++)
        marks[id] = marks[stack_at(store, id)->caller] | of_location[stack_at(store, id)->location];
    return marks;
}

struct thread_sums {
    uint64_t by_marks[(TRUNCATED | INFERRED) + 1]; /* samples */
    uint64_t cpu_ns, wait_ns;
};

/* By thread. */
static struct thread_sums *sum_samples(const struct store *store, metric_id counted)
{
    metric_id cpu = metric_find(store, METRIC_CPU), wait = metric_find(store, METRIC_WAIT);
    AUTO_FREE uint8_t *marks = marks_of_stacks(store);
    struct thread_sums *sums = xcalloc(thread_end(store), sizeof *sums);
    table_for_each (sample, sample, store) {
        metric_id metric = measure_at(store, sample->measure)->metric;
        struct thread_sums *own = &sums[sample->thread];
        if (metric == counted)
            own->by_marks[marks[sample->stack]] += sample->count;
        if (metric == cpu)
            own->cpu_ns += sample->weight;
        else if (metric == wait)
            own->wait_ns += sample->weight;
    }
    return sums;
}

struct known_sums {
    metric_id counted;
    sample_id end;
    struct thread_sums *of_thread;
};

static void release(void *value)
{
    AUTO_FREE struct known_sums *known = value;
    free(known->of_thread);
}

static const struct thread_sums *query_sums(const struct query *query, metric_id counted)
{
    const struct store *store = query->store;
    void **place = memo_place(store, "thread sums", counted) ?: query_place(query, release);
    struct known_sums *known = *place = *place ?: xcalloc(1, sizeof *known);
    if (known->counted != counted || known->end != sample_end(store)) {
        free(known->of_thread);
        *known = (struct known_sums){counted, sample_end(store), sum_samples(store, counted)};
    }
    return known->of_thread;
}

/* Counts the samples, and gives the CPU time of each thread. */
static void add_samples(const struct query *query, struct overview *overview, uint64_t *thread_cpu)
{
    const struct store *store = query->store;
    metric_id cpu = query_derived_metric(query) ? 0 : metric_find(store, METRIC_CPU);
    metric_id counted = cpu ? cpu : query->metric.stored[0];
    const struct thread_sums *sums = query_sums(query, counted);
    for (thread_id id = 1; id < thread_end(store); id++) {
        if (!query_keeps_run(query, thread_run(store, id)))
            continue;
        const uint64_t *by_marks = sums[id].by_marks;
        thread_cpu[id] = sums[id].cpu_ns;
        overview->wait_ns += (double)sums[id].wait_ns;
        overview->stacks_complete += by_marks[0];
        overview->stacks_inferred += by_marks[INFERRED];
        overview->stacks_truncated += by_marks[TRUNCATED] + by_marks[TRUNCATED | INFERRED];
    }
    overview->samples =
        overview->stacks_complete + overview->stacks_inferred + overview->stacks_truncated;
}

static void add_runs(const struct query *query, struct overview *overview,
                     const uint64_t *thread_cpu)
{
    const struct store *store = query->store;
    for (process_id id = 1; id < process_end(store); id++)
        overview->processes += query_keeps_run(query, process_at(store, id)->run);
    for (thread_id id = 1; id < thread_end(store); id++) {
        run_id run = thread_run(store, id);
        overview->threads += query_keeps_run(query, run);
        if (!run_at(store, run)->cpu_ns)
            overview->cpu_ns += (double)thread_cpu[id];
    }
    for (run_id id = 1; id < run_end(store); id++) {
        const struct run *run = run_at(store, id);
        if (!query_keeps_run(query, id))
            continue;
        if (!overview->runs++)
            overview->first_run = run;
        overview->cpu_ns += run->times_distorted ? 0 : (double)run->cpu_ns;
        overview->unsampled_ns += (double)run->unsampled_ns;
        overview->lost_samples += run->lost_samples;
    }
}

static char *without_digits(const char *text)
{
    char *copy = xstrdup(text), *end = copy;
    for (; *text; text++)
        if (!strchr("0123456789.,", *text))
            *end++ = *text;
    *end = '\0';
    return copy;
}

/* Repeated runs say the same with other figures. Only the first run to say it is heard. */
static void add_recorded_warnings(const struct query *query, struct overview *overview)
{
    AUTO(map_free) struct map said = {0};
    AUTO(string_map_free) struct string_map first_to_say = {0};
    table_for_each (warning, warning, query->store) {
        if (warning->run && !query_keeps_run(query, warning->run))
            continue;
        const char *text = text_at(query->store, warning->text);
        AUTO_FREE char *words = without_digits(text);
        struct map_entry *first = string_map_insert(&first_to_say, TEXT_KEY(words));
        first->value = first->value ? first->value : warning->run + 1;
        if (first->value == warning->run + 1 && !map_insert(&said, warning->text)->value++)
            vector_push(&overview->warnings, xstrdup(text));
    }
}

static void add_doubts(struct overview *overview, bool is_derived)
{
    struct strings *warnings = &overview->warnings;
    double samples = (double)overview->samples, lost = (double)overview->lost_samples;
    double truncated = (double)overview->stacks_truncated;
    bool sampled = overview->first_run->frequency && !overview->first_run->times_distorted;
    if (!is_derived && (sampled || samples > 0) && samples < ENOUGH_SAMPLES)
        vector_push(warnings,
                    xformat("Too few samples (%.0f) to trust the shares. Give the program "
                            "more work, or record with a higher -F or with --repeat.",
                            samples));
    if (!is_derived && lost > 0 && lost >= 0.001 * samples)
        vector_push(
            warnings,
            xformat("%.0f samples (%.1f%%) were lost, by the kernel or because the recorder fell "
                    "behind. A lower -F makes that rarer.",
                    lost, 100 * lost / (lost + samples)));
    if (truncated > 0 && truncated >= 0.005 * samples)
        vector_push(warnings, xformat("%.1f%% of the stacks are truncated, so the totals of their "
                                      "outer callers are too low. They are under [truncated].",
                                      100 * truncated / samples));
    if (overview->unsampled_ns >= 0.05 * overview->cpu_ns && samples >= ENOUGH_SAMPLES)
        vector_push(warnings, xformat("No sample covers %.1f%% of the CPU time. It is under "
                                      "[unsampled].",
                                      fmin(100 * overview->unsampled_ns / overview->cpu_ns, 100)));
}

void query_overview(const struct query *query, struct overview *overview)
{
    *overview = (struct overview){.first_run = run_at(query->store, 0)};
    AUTO_FREE uint64_t *thread_cpu = xcalloc(thread_end(query->store), sizeof *thread_cpu);
    add_samples(query, overview, thread_cpu);
    add_runs(query, overview, thread_cpu);

    struct query_metric wait;
    overview->wall_ns = wall_time(query);
    if (!(overview->cpu_ns > 0))
        overview->cpu_ns = NAN;
    if (!query_find_metric(query, METRIC_WAIT, &wait))
        overview->wait_ns = NAN;
    overview->counts_losses = overview->first_run->frequency && overview->first_run->cores;
    if (!overview->first_run->cpu_ns || !overview->counts_losses)
        overview->unsampled_ns = NAN;
    overview->rate_hz =
        overview->samples ? (double)overview->samples * 1e9 / overview->cpu_ns : NAN;

    add_recorded_warnings(query, overview);
    overview->recorded_warnings = overview->warnings.count;
    const struct derived_metric *derived = query_derived_metric(query);
    if (derived) {
        overview->lost_samples = derived->lost_samples;
        overview->rate_hz = overview->unsampled_ns = NAN;
        vector_for_each (warning, &derived->warnings)
            vector_push(&overview->warnings, xstrdup(*warning));
    }
    add_doubts(overview, derived);
}

void overview_free(struct overview *overview)
{
    strings_free(&overview->warnings);
}
