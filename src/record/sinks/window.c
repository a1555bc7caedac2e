#include "record/sinks/window.h"

#include "base/clock.h"
#include "record/time/charger.h"
#include "store/copy.h"
#include "store/rows.h"
#include "store/tables/property.h"

/* Less CPU time than this may lack samples by chance, or lie at an edge of the window. */
#define NOTICEABLE_SHARE 0.05
#define NOTICEABLE_SAMPLES 10

struct window_cut {
    const struct store *store;
    uint64_t start;
    bool shifts;        /* times then count from `start` */
    bool keeps_earlier; /* what began before `start` is kept whole */
};

/* The time of a row, or false when its table has none. */
static bool row_time(const struct schema *schema, const void *row, uint64_t *time_ns)
{
    for (size_t i = 0; i < schema->field_count; i++)
        if (schema->fields[i].is_time) {
            *time_ns = field_get(&schema->fields[i], row);
            return true;
        }
    return false;
}

/* A row that reaches into the window keeps that part. */
static bool keep_row(void *context, const struct schema *schema, void *row)
{
    const struct window_cut *cut = context;
    uint64_t time;
    if (!row_time(schema, row, &time))
        return true;
    if (time < cut->start && !cut->keeps_earlier &&
        !(schema->rules->clip && schema->rules->clip(cut->store, row, cut->start - time)))
        return false;
    for (size_t i = 0; cut->shifts && i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        if (field->is_time)
            field_set(field, row,
                      field_get(field, row) - LESSER(field_get(field, row), cut->start));
    }
    return true;
}

static bool is_something(void *context __attribute__((unused)), const struct schema *schema,
                         void *row)
{
    return !schema->rules->is_void(row);
}

/* Leaves one row for each key of what the rows before the cut add up to. */
static void carry_over(struct store *rows, const struct schema *schema,
                       const struct window_cut *cut)
{
    const struct table_rules *rules = schema->rules;
    AUTO(map_free) struct map sums = {0};
    for (row_id id = 1; id < rows->tables[schema->index].end; id++) {
        void *row = table_row(rows, schema, id);
        uint64_t time = 0;
        if (!row_time(schema, row, &time) || time >= cut->start ||
            !rules->clip(cut->store, row, cut->start - time))
            continue;
        struct map_entry *sum = map_insert(&sums, rules->key(row));
        if (sum->pointer && rules->join(sum->pointer, row))
            memset(row, 0, schema->row_size);
        else
            sum->pointer = row;
    }
    store_retain(rows, schema, is_something, NULL);
}

static void carry_all(struct store *rows, const struct schema *schema, const struct store *store,
                      uint64_t time_ns)
{
    for (size_t i = 0; i < schema->field_count; i++)
        for (row_id id = 1; schema->fields[i].is_time && id < rows->tables[schema->index].end; id++)
            field_set(&schema->fields[i], table_row(rows, schema, id), 0);
    carry_over(rows, schema, &(struct window_cut){.store = store, .start = time_ns});
}

uint64_t window_earliest(const struct sliding_window *window, const struct store *store, run_id run)
{
    uint64_t end = run_at(store, run)->wall_ns;
    return end - LESSER(end, window->length_ns + window->spare_ns);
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

void window_free(struct sliding_window *window)
{
    store_free(window->rows);
    vector_free(&window->losses);
}

static void advance_losses(struct sliding_window *window, const struct run *run, uint64_t start)
{
    size_t kept = 0;
    vector_for_each (loss, &window->losses)
        if (loss->time_ns > start)
            window->losses.items[kept++] = *loss;
    window->losses.count = kept;
    if (run->lost_samples > window->lost_in_all)
        vector_push(&window->losses,
                    (struct sample_loss){run->wall_ns, run->lost_samples - window->lost_in_all});
    window->lost_in_all = run->lost_samples;
}

void window_advance(struct sliding_window *window, struct store *store, run_id run)
{
    /* This keeps the run even when no sample refers to it. */
    run_add_property(store, run, "keep_last_ns", NULL, window->length_ns);
    append_streams(window->rows, store);
    clear_streams(store);
    struct window_cut cut = {.store = store, .start = window_earliest(window, store, run)};
    advance_losses(window, run_at(store, run), cut.start);
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        if (schemas[i]->rules->is_void)
            carry_over(window->rows, schemas[i], &cut);
        else if (schemas[i]->kind == TABLE_STREAM)
            store_retain(window->rows, schemas[i], keep_row, &cut);
}

/* Times and totals that were those of the whole run become those of the window. */
static void rebase(struct store *store, uint64_t start)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        for (row_id id = 1; schemas[i]->rules->rebase && id < store->tables[schemas[i]->index].end;
             id++)
            schemas[i]->rules->rebase(store, table_row(store, schemas[i], id), start);
    struct run *run = run_edit(store, 1);
    run->wall_ns -= start;
    run->started_unix_ns += start;
    run->finished = true;
    if (start && run->paused_ns) {
        run->paused_ns = 0;
        run_warn(store, 1, "The window's wall time includes any pause in it.");
    }
}

/* The streams are those of `rows`, and all other tables those of `store`. */
static struct store *extract(const struct store *rows, struct store *store, struct window_cut cut)
{
    cut.shifts = true;
    struct store *result = store_new();
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    AUTO_FREE struct table *tables = xmemdup(store->tables, count * sizeof *tables);
    for (size_t i = 0; i < count; i++)
        if (schemas[i]->kind == TABLE_STREAM)
            tables[schemas[i]->index] = rows->tables[schemas[i]->index];
    store_copy(result, &(struct store){tables},
               &(struct copy_filter){.keep = keep_row, .context = &cut, .prune_entities = true});
    rebase(result, cut.start);
    return result;
}

/* What record/time/balance.h does for a whole run: CPU time that no sample covers, as in brief
 * processes, goes to the threads that ran beyond their samples. */
static void charge_unsampled(struct store *window)
{
    AUTO_FREE double *shortfalls = xcalloc(thread_end(window), sizeof *shortfalls);
    metric_id cpu = metric_find(window, METRIC_CPU);
    table_for_each (sample, sample, window)
        if (measure_at(window, sample->measure)->metric == cpu)
            shortfalls[sample->thread] -= (double)sample->weight;
    double rest = 0, claims = 0;
    for (thread_id id = 1; id < thread_end(window); id++) {
        shortfalls[id] += (double)thread_at(window, id)->running_ns;
        rest += shortfalls[id];
        claims += GREATER(shortfalls[id], 0);
    }
    struct run *run = run_edit(window, 1);
    if (!run->frequency || rest <= NOTICEABLE_SHARE * (double)run->cpu_ns ||
        rest * run->frequency <= NOTICEABLE_SAMPLES * SECOND)
        return;
    run->unsampled_ns = (uint64_t)rest;
    struct charger charger = {.store = window, .cpu = measure_of_cpu(window)};
    for (thread_id id = 1; id < thread_end(window); id++)
        charger_add_marker(&charger,
                           (struct sample){thread_at(window, id)->start_ns,
                                           (uint64_t)(rest * GREATER(shortfalls[id], 0) / claims),
                                           id, .measure = charger.cpu},
                           MARKER_UNSAMPLED);
}

struct store *window_extract_from(const struct sliding_window *window, struct store *store,
                                  uint64_t start_ns)
{
    struct store *result =
        extract(window->rows, store, (struct window_cut){.store = store, .start = start_ns});
    struct run *run = run_edit(result, 1);
    run->lost_samples = 0;
    vector_for_each (loss, &window->losses)
        run->lost_samples += loss->time_ns > start_ns ? loss->samples : 0;
    charge_unsampled(result);
    return result;
}

struct store *window_extract(const struct sliding_window *window, struct store *store, run_id run)
{
    uint64_t end = run_at(store, run)->wall_ns;
    return window_extract_from(window, store, end - LESSER(end, window->length_ns));
}

void period_add(struct period *period, const struct store *store)
{
    append_streams(period->rows, store);
}

struct store *period_end(struct period *period, struct store *store, run_id run)
{
    struct window_cut cut = {.store = store, .start = period->start_ns, .keeps_earlier = true};
    struct store *result = extract(period->rows, store, cut);
    run_edit(result, 1)->lost_samples -= period->lost_before;
    period->lost_before = run_at(store, run)->lost_samples;
    period->start_ns = run_at(store, run)->wall_ns;
    /* No row of this period may count in the next, though some were written ahead of its end. */
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        if (schemas[i]->rules->is_void)
            carry_all(period->rows, schemas[i], store, period->start_ns);
        else if (schemas[i]->kind == TABLE_STREAM)
            store_clear(period->rows, schemas[i]);
    return result;
}
