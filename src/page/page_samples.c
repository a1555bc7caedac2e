/* Every sample that the query keeps, so that the page can filter them as the query does. */
#include "analysis/threads/timeline.h"
#include "analysis/waits/waits.h"
#include "base/clock.h"
#include "base/search.h"
#include "base/string_map.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"
#include "table/page/payload.h"

#include <math.h>

/* The first moment that the query keeps of a wait. */
static uint64_t kept_start(const struct query *query, const struct sample *wait)
{
    return wait->time_ns +
           PARTITION_POINT(ns, wait->weight,
                           !query_kept_length(query, wait->thread, wait->time_ns, ns + 1));
}

/* Fills `rows` with each group's row in `waits`, by its key. */
static void add_waits(struct payload *payload, struct string_map *rows)
{
    const struct store *store = payload->store;
    json_t *kinds = payload_set(payload, "waitKinds", json_array());
    for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
        json_array_append_new(kinds, json_string(wait_kind_name(kind)));

    AUTO(wait_groups_free) struct wait_groups groups = {0};
    query_waits(payload->query, payload->timeline, &groups);
    json_t *waits = payload_set(payload, "waits", json_pack("[n]"));
    vector_for_each (group, &groups) {
        string_map_insert(rows, group->key)->value = json_array_size(waits);
        json_array_append_new(
            waits, json_pack("{si so si si sb}", "kind", group->kind, "object",
                             json_of_text(group->object ? group->object : ""), "function",
                             group->kind == WAIT_RUNNABLE ? 0 : group->function, "line",
                             site_at(store, group->call.site)->line, "idle", group->idle));
    }
}

/* The page tells measures apart only by their metric and their kind of wait. */
static uint64_t measure_row(struct packed_table *table, struct map *rows,
                            const struct measure *measure)
{
    struct map_entry *entry = map_insert(rows, map_key_pair(measure->metric, measure->wait));
    if (!entry->value) {
        packed_row(table, measure->metric, measure->wait);
        entry->value = table->rows;
    }
    return entry->value - 1;
}

static struct error *add(struct payload *payload)
{
    const struct store *store = payload->store;
    AUTO(string_map_free) struct string_map wait_rows = {0};
    AUTO(map_free) struct map measure_rows = {0};
    AUTO(idleness_free) struct idleness idleness;
    idleness_find(&idleness, payload->query);
    add_waits(payload, &wait_rows);

    struct packed_table measures = {"measures",
                                    .columns = {PACKED("metric", 0), PACKED("wait", 0)}};
    struct packed_table table = {"samples",
                                 .columns = {PACKED("thread", PACK_DELTA), PACKED("stack", 0),
                                             PACKED("measure", 0), PACKED("count", PACK_WIDE),
                                             PACKED("timeUs", PACK_WIDE | PACK_DELTA),
                                             PACKED("extraNs", 0), PACKED("weight", PACK_WIDE),
                                             PACKED("group", 0), PACKED("stallUs", PACK_WIDE)}};
    /* The page cuts time at whole microseconds, except at the ends of frames and tasks. */
    bool has_marks = marked_frame_end(store) > 1 || marked_task_end(store) > 1;
    vector_for_each (id, &payload->samples) {
        const struct sample *sample = sample_at(store, *id);
        const struct measure *measure = measure_at(store, sample->measure);
        uint64_t weight = query_kept_weight(payload->query, sample), time = sample->time_ns,
                 group = 0;
        double stall = 0;
        if (measure->wait) {
            group = string_map_value(&wait_rows, wait_group_key(&idleness, sample));
            stall = timeline_elapsed(payload->timeline, sample) * (double)weight /
                    (double)sample->weight;
            if (weight < sample->weight)
                time = kept_start(payload->query, sample);
        }
        packed_row(&table, sample->thread, payload->row_of_stack[sample->stack],
                   measure_row(&measures, &measure_rows, measure), sample->count,
                   time / MICROSECOND, measure->wait || has_marks ? time % MICROSECOND : 0, weight,
                   group, (uint64_t)llround(fmax(stall, 0) / MICROSECOND));
    }
    payload_add_table(payload, &measures);
    payload_add_table(payload, &table);
    return NULL;
}

const struct page_part page_samples = {.order = 40, .add = add};
