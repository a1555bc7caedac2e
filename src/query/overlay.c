#include "query/overlay.h"

#include "query/select/selection.h"

#include <math.h>

/* Scales of variance are rounded to these steps of their logarithm, so that few measures do. */
enum {
    STEPS_IN_A_DOUBLING = 16,
    MOST_DOUBLINGS = 80,
};

static const struct schema *const own_tables[] = {&sample_schema, &measure_schema, &metric_schema};

static size_t tables_size(void)
{
    size_t count;
    schemas_in_order(&count);
    return count * sizeof(struct table);
}

static struct query_overlay *overlay_new(const struct store *base)
{
    struct query_overlay *overlay = xcalloc(1, sizeof *overlay);
    overlay->store.tables = xmemdup(base->tables, tables_size());
    overlay->first_measure = measure_end(base);
    for (size_t i = 0; i < LENGTH(own_tables); i++) {
        struct table *table = &overlay->store.tables[own_tables[i]->index];
        *table = (struct table){xmemdup(table->rows, table->end * own_tables[i]->row_size),
                                table->end, .capacity = table->end, .first_findable = 1};
    }
    return overlay;
}

void query_follow_profile(const struct query *query)
{
    struct query_overlay *overlay = query->selection->overlay;
    if (!overlay)
        return;
    AUTO_FREE struct table *old = overlay->store.tables;
    overlay->store.tables = xmemdup(query->profile->store->tables, tables_size());
    for (size_t i = 0; i < LENGTH(own_tables); i++)
        overlay->store.tables[own_tables[i]->index] = old[own_tables[i]->index];
}

static void derived_metric_free(struct derived_metric *metric)
{
    vector_free(&metric->samples);
    vector_free(&metric->runs);
    strings_free(&metric->warnings);
}

void query_overlay_free(struct query_overlay *overlay)
{
    if (!overlay)
        return;
    for (size_t i = 0; i < LENGTH(own_tables); i++)
        free(overlay->store.tables[own_tables[i]->index].rows);
    free(overlay->store.tables);
    vector_free(&overlay->measures);
    vector_for_each (metric, &overlay->metrics)
        derived_metric_free(metric);
    vector_free(&overlay->metrics);
    free(overlay);
}

static int variance_step(struct amount amount)
{
    if (!amount.count)
        return 0;
    double doublings = log2(amount.variance / amount_of(amount.weight, amount.count).variance);
    return (int)lround(STEPS_IN_A_DOUBLING *
                       fmin(fmax(doublings, -MOST_DOUBLINGS), MOST_DOUBLINGS));
}

static void add_samples(struct query_overlay *overlay, metric_id id,
                        const struct derived_metric *metric)
{
    AUTO(map_free) struct map measure_of_step = {0};
    vector_for_each (sample, &metric->samples) {
        struct amount amount = sample->amount;
        if (!(amount.weight >= 1))
            continue;
        amount.weight = fmin(amount.weight, (double)INT64_MAX);
        amount.count = LESSER(amount.count, UINT32_MAX);
        int step = variance_step(amount);
        struct map_entry *measure = map_insert(&measure_of_step, (uint64_t)step);
        if (!measure->value) {
            measure->value = measure_add(&overlay->store, &(struct measure){.metric = id});
            vector_push(&overlay->measures,
                        (struct derived_measure){exp2((double)step / STEPS_IN_A_DOUBLING),
                                                 metric->is_level});
        }
        sample_add(&overlay->store,
                   &(struct sample){sample->time_ns, (uint64_t)amount.weight, sample->thread,
                                    sample->stack, (measure_id)measure->value,
                                    (uint32_t)amount.count});
    }
}

void query_add_metric(struct query *query, struct derived_metric *metric)
{
    struct selection *selection = query->selection;
    struct query_overlay *overlay = selection->overlay =
        selection->overlay ?: overlay_new(query->store);
    struct store *store = &overlay->store;
    query->store = store;
    metric_id id =
        metric_find(store, text_at(store, metric->name))
            ?: metric_add(store, &(struct metric){metric->name, metric->unit, metric->quality});
    add_samples(overlay, id, metric);
    vector_free(&metric->samples);
    vector_push(&overlay->metrics, *metric);
    *metric = (struct derived_metric){0};
}

const struct derived_metric *query_derived_metric(const struct query *query)
{
    const struct query_overlay *overlay = query->selection->overlay;
    for (size_t i = 0; overlay && i < overlay->metrics.count; i++)
        if (!strcmp(text_at(query->store, overlay->metrics.items[i].name), query->metric.name))
            return &overlay->metrics.items[i];
    return NULL;
}
