#include "export/pprof.h"

#include "base/clock.h"
#include "export/pprof_message.h"
#include "query/heap/metrics.h"
#include "query/overview.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

/* Samples that agree in these become one. */
struct pprof_row {
    thread_id thread;
    stack_id stack;
    measure_id wait; /* 0 for what is no wait */
    size_t first_value;
};

struct encoder {
    const struct query *query;
    const struct pprof_limits *limits;
    struct VECTOR(struct query_metric) metrics;
    struct VECTOR(struct pprof_row) rows;
    struct VECTOR(double) values;
    struct overview overview;
    pprof_receiver *receive;
    void *context;
    uint64_t parts_sent;
};

static void encoder_free(struct encoder *encoder)
{
    vector_free(&encoder->metrics);
    vector_free(&encoder->rows);
    vector_free(&encoder->values);
    overview_free(&encoder->overview);
}

static const char *type_of(const char *metric)
{
    return heap_metric_pprof_type(metric) ?: metric;
}

static void add_metric(struct encoder *encoder, const char *name)
{
    struct query_metric metric;
    vector_for_each (known, &encoder->metrics)
        if (strcmp(type_of(known->name), type_of(name)) == 0)
            return;
    if (query_find_metric(encoder->query, name, &metric))
        vector_push(&encoder->metrics, metric);
}

static void choose_metrics(struct encoder *encoder)
{
    const struct query *query = encoder->query;
    enum pprof_metrics wanted = encoder->limits->metrics;
    if (wanted == PPROF_ONE_METRIC || !is_heap_metric(query->metric.name)) {
        if (wanted == PPROF_EVERY_METRIC || strcmp(query->metric.name, METRIC_CPU) == 0)
            add_metric(encoder, METRIC_SAMPLES);
        add_metric(encoder, query->metric.name);
    }
    if (wanted == PPROF_ONE_METRIC)
        return;
    /* Readers of heap profiles expect their four types first, and in this order. */
    AUTO(vector_free) struct query_metrics of_heap = {0};
    heap_metrics(query->store, &of_heap);
    vector_for_each (metric, &of_heap)
        if (wanted != PPROF_HEAP || heap_metric_pprof_type(metric->name))
            add_metric(encoder, metric->name);
    if (wanted == PPROF_HEAP)
        return;
    add_metric(encoder, METRIC_SAMPLES);
    table_for_each (metric, metric, query->store)
        add_metric(encoder, text_at(query->store, metric->name));
}

static void sum_samples(struct encoder *encoder)
{
    const struct store *store = encoder->query->store;
    AUTO(map_free) struct map contexts = {0}, rows = {0};
    table_for_each (sample, sample, store) {
        measure_id wait = measure_at(store, sample->measure)->wait ? sample->measure : 0;
        for (size_t i = 0; i < encoder->metrics.count; i++) {
            struct amount amount;
            if (!query_weigh(encoder->query, &encoder->metrics.items[i], sample, &amount))
                continue;
            struct map_entry *context = map_insert(&contexts, map_key_pair(sample->thread, wait));
            context->value = context->value ? context->value : contexts.count;
            struct map_entry *row = map_insert(&rows, map_key_pair(context->value, sample->stack));
            if (!row->value) {
                vector_push(&encoder->rows, (struct pprof_row){sample->thread, sample->stack, wait,
                                                               encoder->values.count});
                for (size_t column = 0; column < encoder->metrics.count; column++)
                    vector_push(&encoder->values, 0);
                row->value = encoder->rows.count;
            }
            encoder->values.items[encoder->rows.items[row->value - 1].first_value + i] +=
                amount.weight;
        }
    }
}

static const char *unit_name(enum metric_unit unit)
{
    return unit == UNIT_NANOSECONDS ? "nanoseconds" : unit == UNIT_BYTES ? "bytes" : "count";
}

/* A server builds the name of a series from it, in which '-' and ':' have other meanings. */
static char *type_name(const struct encoder *encoder, const struct query_metric *metric)
{
    char *name = xstrdup(type_of(metric->name));
    for (char *at = name; *at && encoder->limits->ingest_unix_ns; at++)
        if (!isascii(*at) || !isalnum((unsigned char)*at))
            *at = '_';
    if (encoder->limits->ingest_unix_ns && isdigit((unsigned char)*name)) {
        AUTO_FREE char *bare = name;
        name = xformat("_%s", bare);
    }
    return name;
}

static void describe(const struct encoder *encoder, struct pprof_message *message)
{
    const struct query_metric *chosen = &encoder->query->metric;
    const struct run *run = encoder->overview.first_run;
    Pprof__Profile *profile = &message->profile;
    vector_for_each (metric, &encoder->metrics) {
        AUTO_FREE char *type = type_name(encoder, metric);
        vector_push(&message->types, message_value_type(message, type, unit_name(metric->unit)));
    }
    AUTO_FREE char *type = type_name(encoder, chosen);
    profile->default_sample_type = message_text(message, type);
    profile->period_type = is_heap_metric(chosen->name)
                               ? message_value_type(message, "space", unit_name(UNIT_BYTES))
                               : message_value_type(message, type, unit_name(chosen->unit));
    profile->period = 1;
    if (run && run->frequency && chosen->unit == UNIT_NANOSECONDS)
        profile->period = 1000000000 / run->frequency;
    if (run)
        profile->time_nanos = (int64_t)run->started_unix_ns;
    if (encoder->limits->ingest_unix_ns)
        profile->time_nanos =
            (int64_t)(encoder->limits->ingest_unix_ns + encoder->parts_sent * MILLISECOND);
    if (!isnan(encoder->overview.wall_ns))
        profile->duration_nanos = llround(encoder->overview.wall_ns);
    vector_for_each (warning, &encoder->overview.warnings)
        vector_push(&message->comments, message_text(message, *warning));
}

/* As texts, since pprof drops a numeric label of 0 and takes the others for quantities. */
static void label_number(struct pprof_message *message, Pprof__Sample *sample, const char *key,
                         uint32_t number)
{
    char text[16];
    snprintf(text, sizeof text, "%u", number);
    message_label(message, sample, key, text);
}

static void add_row(const struct encoder *encoder, struct pprof_message *message,
                    const struct pprof_row *row)
{
    const struct store *store = encoder->query->store;
    const struct thread *thread = thread_at(store, row->thread);
    const struct process *process = process_at(store, thread->process);
    const struct run *run = run_at(store, process->run);
    Pprof__Sample *sample = message_add_sample(
        message, row->stack, &encoder->values.items[row->first_value], encoder->limits->frames);
    message_label(message, sample, "process", text_at(store, process->name));
    message_label(message, sample, "thread", text_at(store, thread->name));
    bool ids = !encoder->limits->ingest_unix_ns;
    if (ids && process->pid)
        label_number(message, sample, "pid", process->pid);
    if (ids && thread->tid)
        label_number(message, sample, "tid", thread->tid);
    if (run->has_rank)
        label_number(message, sample, "rank", run->rank);
    if (encoder->overview.runs > 1) {
        if (ids)
            label_number(message, sample, "run", process->run);
        message_label(message, sample, "host", text_at(store, run->host));
    }
    if (row->wait) {
        const struct measure *measure = measure_at(store, row->wait);
        message_label(message, sample, "wait", wait_kind_name(measure->wait));
        if (ids)
            message_label(message, sample, "object", text_at(store, measure->object));
    }
}

static struct error *gzip(const struct buffer *plain, struct buffer *packed)
{
    enum {
        GZIP_WINDOW = MAX_WBITS + 16
    };
    z_stream stream = {.next_in = plain->data, .avail_in = (uInt)plain->size};
    if (plain->size > INT32_MAX)
        return error_new("a pprof profile cannot hold more than 2 GB; narrow the query");
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        return error_new("zlib cannot start");
    stream.avail_out = (uInt)deflateBound(&stream, plain->size);
    stream.next_out = buffer_reserve(packed, stream.avail_out);
    int result = deflate(&stream, Z_FINISH);
    packed->size += stream.total_out;
    deflateEnd(&stream);
    return result == Z_STREAM_END ? NULL : error_new("zlib failed with code %d", result);
}

static void pack_rows(const struct encoder *encoder, size_t first, size_t count,
                      struct buffer *plain)
{
    AUTO(message_free) struct pprof_message message;
    message_start(&message, encoder->query);
    describe(encoder, &message);
    for (size_t i = first; i < first + count; i++)
        add_row(encoder, &message, &encoder->rows.items[i]);
    message_pack(&message, plain);
}

static struct error *send_rows(struct encoder *encoder, size_t first, size_t count)
{
    AUTO(buffer_free) struct buffer plain = {0}, packed = {0};
    pack_rows(encoder, first, count, &plain);
    if (!encoder->limits->bytes || plain.size <= encoder->limits->bytes) {
        TRY(gzip(&plain, &packed));
        encoder->parts_sent++;
        return encoder->receive(encoder->context, &packed);
    }
    if (count == 1)
        return error_new("one stack takes %zu bytes, and a profile may hold only %zu", plain.size,
                         encoder->limits->bytes);
    buffer_free(&plain);
    TRY(send_rows(encoder, first, count / 2));
    return send_rows(encoder, first + count / 2, count - count / 2);
}

struct error *pprof_encode(const struct query *query, const struct pprof_limits *limits,
                           pprof_receiver *receive, void *context)
{
    AUTO(encoder_free)
    struct encoder encoder = {
        .query = query, .limits = limits, .receive = receive, .context = context};
    query_overview(query, &encoder.overview);
    choose_metrics(&encoder);
    sum_samples(&encoder);
    size_t step = limits->samples ? limits->samples : encoder.rows.count;
    for (size_t first = 0; first < encoder.rows.count; first += step)
        TRY(send_rows(&encoder, first, LESSER(step, encoder.rows.count - first)));
    return NULL;
}
