#include "record/sinks/window.h"

#include "store/copy.h"
#include "store/rows.h"
#include "store/tables/locks/lock.h"
#include "store/tables/property.h"
#include "store/tables/waits/span.h"

struct cut {
    const struct store *store;
    uint64_t start;
    bool shifts;        /* times then count from `start` */
    bool keeps_earlier; /* what began before `start` is kept whole */
};

static void clip_span(struct span *span, uint64_t before)
{
    double kept = (double)(span->length_ns - before) / (double)span->length_ns;
    span->start_ns += before;
    span->length_ns -= before;
    span->running_ns = LESSER((uint64_t)((double)span->running_ns * kept), span->length_ns);
    span->runnable_ns =
        LESSER((uint64_t)((double)span->runnable_ns * kept), span->length_ns - span->running_ns);
}

/* A wait or a span that reaches into the window keeps that part. */
static bool keep_row(void *context, const struct schema *schema, void *row)
{
    const struct cut *cut = context;
    uint64_t time;
    if (!row_time(schema, row, &time))
        return true;
    uint64_t before = cut->keeps_earlier ? 0 : cut->start - LESSER(cut->start, time);
    struct sample *sample = row;
    if (before && schema == &span_schema && ((struct span *)row)->length_ns > before) {
        clip_span(row, before);
    } else if (before && schema == &sample_schema &&
               measure_at(cut->store, sample->measure)->wait && sample->weight > before) {
        sample->time_ns += before;
        sample->weight -= before;
    } else if (before) {
        return false;
    }
    for (size_t i = 0; cut->shifts && i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        if (field->is_time)
            field_set(field, row,
                      field_get(field, row) - LESSER(field_get(field, row), cut->start));
    }
    return true;
}

static struct cut cut_for(const struct window *window, const struct store *store, run_id run)
{
    uint64_t end = run_at(store, run)->wall_ns;
    return (struct cut){.store = store, .start = end - LESSER(end, window->length_ns)};
}

static void append_streams(struct store *to, const struct store *from)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        for (row_id id = 1;
             schemas[i]->kind == TABLE_STREAM && id < from->tables[schemas[i]->index].end; id++)
            store_add(to, schemas[i], table_row(from, schemas[i], id));
}

static void clear_streams(struct store *store)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        if (schemas[i]->kind == TABLE_STREAM)
            store_clear(store, schemas[i]);
}

void window_advance(struct window *window, struct store *store, run_id run)
{
    /* This keeps the run even when no sample refers to it. */
    property_intern(
        store, &(struct property){run, text_intern(store, "keep_last_ns"), 0, window->length_ns});
    append_streams(window->rows, store);
    clear_streams(store);
    struct cut cut = cut_for(window, store, run);
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        if (schemas[i]->kind == TABLE_STREAM)
            store_retain(window->rows, schemas[i], keep_row, &cut);
}

static void shift_life(uint64_t *start_ns, uint64_t *end_ns, uint64_t by)
{
    *start_ns -= LESSER(*start_ns, by);
    if (*end_ns)
        *end_ns = *end_ns > by ? *end_ns - by : 1;
}

/* Totals that were kept for the whole run become those of the window. */
static void recount(struct store *store, uint64_t start)
{
    for (process_id id = 1; id < process_end(store); id++)
        shift_life(&process_edit(store, id)->start_ns, &process_edit(store, id)->end_ns, start);
    for (thread_id id = 1; id < thread_end(store); id++) {
        struct thread *thread = thread_edit(store, id);
        shift_life(&thread->start_ns, &thread->end_ns, start);
        thread->running_ns = thread->runnable_ns = thread->blocked_ns = 0;
    }
    struct run *run = run_edit(store, 1);
    run->wall_ns -= start;
    run->started_unix_ns += start;
    run->finished = true;
    table_for_each (span, span, store) {
        struct thread *thread = thread_edit(store, span->thread);
        thread->running_ns += span->running_ns;
        thread->runnable_ns += span->runnable_ns;
        thread->blocked_ns += span->length_ns - span->running_ns - span->runnable_ns;
        run->cpu_ns += span->running_ns;
    }
    if (start && run->paused_ns)
        run_warn(store, 1, "The window's wall time includes any pause in it.");
    if (start)
        run_edit(store, 1)->paused_ns = 0;
    for (lock_id id = 1; start && id < lock_end(store); id++) {
        struct lock *lock = lock_edit(store, id);
        lock->waits = lock->wait_ns = lock->longest_ns = 0;
    }
}

/* The store's own stream tables must be empty. */
static struct store *extract(const struct store *rows, struct store *store, struct cut cut)
{
    cut.shifts = true;
    struct store *result = store_new();
    append_streams(store, rows);
    store_copy(result, store, &(struct copy_filter){keep_row, &cut, true});
    clear_streams(store);
    recount(result, cut.start);
    return result;
}

struct store *window_extract(const struct window *window, struct store *store, run_id run)
{
    return extract(window->rows, store, cut_for(window, store, run));
}

void period_add(struct period *period, const struct store *store)
{
    append_streams(period->rows, store);
}

struct store *period_end(struct period *period, struct store *store, run_id run)
{
    struct cut cut = {.store = store, .start = period->start_ns, .keeps_earlier = true};
    struct store *result = extract(period->rows, store, cut);
    clear_streams(period->rows);
    period->start_ns = run_at(store, run)->wall_ns;
    return result;
}
