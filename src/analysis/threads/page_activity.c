/* What the threads did over time. These tables are only drawn, so a long run's are made coarser. */
#include "analysis/threads/timeline.h"
#include "base/clock.h"
#include "base/hash.h"
#include "store/tables/waits/span.h"
#include "store/tables/waits/wakeup.h"
#include "table/page/payload.h"

#include <math.h>

enum {
    MOST_SPANS = 200000,
    MOST_WAKEUPS = 50000,
    LEVEL_BUCKETS = 2000,
};

static int by_thread_and_start(const void *first, const void *second)
{
    const struct span *a = first, *b = second;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(a->start_ns, b->start_ns);
}

static bool joins(const struct span *span, const struct span *next, uint64_t longest_ns)
{
    return next->thread == span->thread &&
           next->start_ns <= span->start_ns + span->length_ns + MICROSECOND &&
           span->length_ns + next->length_ns <= longest_ns;
}

/* Its ends are rounded, not its length, so that neighbours still touch. */
static void pack_span(struct packed_table *table, const struct span *span)
{
    uint64_t start = span->start_ns / MICROSECOND;
    uint64_t length = (span->start_ns + span->length_ns) / MICROSECOND - start;
    double scale = (double)length / (double)GREATER(span->length_ns, 1);
    uint64_t running = LESSER((uint64_t)llround((double)span->running_ns * scale), length);
    uint64_t runnable = (uint64_t)llround((double)span->runnable_ns * scale);
    packed_row(table, span->thread, start, length, running, LESSER(runnable, length - running));
}

static void add_spans(struct payload *payload)
{
    AUTO(vector_free) struct VECTOR(struct span) spans = {0};
    uint64_t total_ns = 0;
    table_for_each (span, span, payload->store)
        if (query_keeps_thread(payload->query, span->thread)) {
            vector_push(&spans, *span);
            total_ns += span->length_ns;
        }
    vector_sort(&spans, by_thread_and_start);

    uint64_t longest_ns = spans.count > MOST_SPANS ? 2 * total_ns / MOST_SPANS : 0;
    struct packed_table table = {"spans", .columns = {PACKED("thread", PACK_DELTA),
                                                      PACKED("startUs", PACK_WIDE | PACK_DELTA),
                                                      PACKED("lengthUs", PACK_WIDE),
                                                      PACKED("runningUs", PACK_WIDE),
                                                      PACKED("runnableUs", PACK_WIDE)}};
    for (size_t i = 0; i < spans.count;) {
        struct span span = spans.items[i++];
        for (; i < spans.count && joins(&span, &spans.items[i], longest_ns); i++) {
            span.length_ns += spans.items[i].length_ns;
            span.running_ns += spans.items[i].running_ns;
            span.runnable_ns += spans.items[i].runnable_ns;
        }
        pack_span(&table, &span);
    }
    payload_add_table(payload, &table);
}

static void add_wakeups(struct payload *payload)
{
    struct packed_table table = {"wakeups", .columns = {PACKED("waker", 0), PACKED("woken", 0),
                                                        PACKED("timeUs", PACK_WIDE | PACK_DELTA)}};
    size_t stride = wakeup_end(payload->store) / MOST_WAKEUPS + 1, count = 0;
    table_for_each (wakeup, wakeup, payload->store)
        if (query_keeps_thread(payload->query, wakeup->waker) &&
            query_keeps_thread(payload->query, wakeup->woken) && hash_mix(1, count++) % stride == 0)
            packed_row(&table, wakeup->waker, wakeup->woken, wakeup->time_ns / MICROSECOND);
    payload_add_table(payload, &table);
    payload_set(payload, "wakeupCount", json_integer((json_int_t)count));
}

/* A bucket of one run, and how long each number of threads worked in it. */
struct level_bucket {
    run_id run;
    uint64_t start_ns, length_ns;
    struct VECTOR(double) time_at;
};

static void flush_bucket(struct packed_table *table, struct level_bucket *bucket)
{
    for (size_t threads = 0; threads < bucket->time_at.count; threads++)
        if (bucket->time_at.items[threads] >= 0.5)
            packed_row(table, bucket->run, threads, bucket->start_ns, bucket->length_ns,
                       (uint64_t)llround(bucket->time_at.items[threads]));
    bucket->time_at.count = bucket->length_ns = 0;
}

static void add_step(const struct payload *payload, struct level_bucket *bucket,
                     const struct timeline_step *step, thread_id witness)
{
    uint64_t length = step[1].time_ns - step->time_ns;
    double kept = (double)query_kept_length(payload->query, witness, step->time_ns, length);
    uint32_t cores = run_at(payload->store, step->run)->cores;
    double working = fmax(fmin(step->working, cores ? cores : thread_end(payload->store)), 0);
    uint32_t whole = (uint32_t)working;
    if (!bucket->length_ns) {
        bucket->run = step->run;
        bucket->start_ns = step->time_ns;
    }
    bucket->length_ns += length;
    while (bucket->time_at.count < (size_t)whole + 2)
        vector_push(&bucket->time_at, 0);
    bucket->time_at.items[whole] += kept * (1 - (working - (double)whole));
    bucket->time_at.items[whole + 1] += kept * (working - (double)whole);
}

static void add_levels(struct payload *payload)
{
    const struct store *store = payload->store;
    /* Times are selected by thread, so one thread of each run stands for it. */
    AUTO_FREE thread_id *witnesses = xcalloc(run_end(store), sizeof *witnesses);
    for (thread_id thread = thread_end(store) - 1; thread; thread--)
        if (query_keeps_thread(payload->query, thread))
            witnesses[thread_run(store, thread)] = thread;
    uint64_t longest_ns = 0;
    table_for_each (run, run, store)
        longest_ns += run->wall_ns / LEVEL_BUCKETS;

    struct packed_table table = {"levels", .columns = {PACKED("run", 0), PACKED("threads", 0),
                                                       PACKED("start", PACK_WIDE | PACK_DELTA),
                                                       PACKED("length", PACK_WIDE | PACK_DELTA),
                                                       PACKED("time", PACK_WIDE)}};
    struct level_bucket bucket = {0};
    vector_for_each (step, &payload->timeline->steps) {
        bool counts = step->recorded && witnesses[step->run] &&
                      step != vector_last(&payload->timeline->steps);
        if (!counts || step[1].time_ns - bucket.start_ns > longest_ns)
            flush_bucket(&table, &bucket);
        if (counts)
            add_step(payload, &bucket, step, witnesses[step->run]);
    }
    vector_free(&bucket.time_at);
    payload_add_table(payload, &table);
}

static struct error *add(struct payload *payload)
{
    add_spans(payload);
    add_wakeups(payload);
    add_levels(payload);
    return NULL;
}

const struct page_part page_activity = {.order = 50, .add = add};
