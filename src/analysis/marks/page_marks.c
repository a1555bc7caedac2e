/* Frames, tasks and OpenMP regions. */
#include "analysis/marks/slow_marks.h"
#include "analysis/threads/timeline.h"
#include "store/profile/labels.h"
#include "table/page/payload.h"

enum {
    /* Each takes a pass over the samples. */
    MOST_COMPARED_SERIES = 24
};

static void add_table(struct payload *payload, const char *name, const struct marks *marks)
{
    struct packed_table table = {name, .columns = {PACKED("name", PACK_DELTA), PACKED("thread", 0),
                                                   PACKED("number", 0), PACKED("depth", 0),
                                                   PACKED("start", PACK_WIDE),
                                                   PACKED("length", PACK_WIDE | PACK_DELTA)}};
    vector_for_each (mark, marks)
        packed_row(&table, payload_text(payload, text_at(payload->store, mark->name)), mark->thread,
                   mark->number, mark->depth, mark->start_ns, mark->length_ns);
    payload_add_table(payload, &table);
}

static void add_slowest(struct payload *payload, enum mark_type type, struct mark_series series)
{
    const struct store *store = payload->store;
    AUTO(slow_marks_free) struct slow_marks slow = {0};
    query_slow_marks(payload->query, type, series, 0, &slow);
    if (!slow.slow.count)
        return;
    json_t *extra = json_array();
    vector_for_each (work, &slow.extra)
        json_array_append_new(
            extra, json_pack("{si si so sb sf sf}", "function", work->function, "wait", work->wait,
                             "object", json_of_text(text_at(store, work->object)), "elsewhere",
                             work->elsewhere, "slow", work->slow_ns, "median", work->median_ns));
    json_array_append_new(json_object_get(payload->document, "slowest"),
                          json_pack("{ss so sI sf sf so}", "type", mark_type_name(type), "name",
                                    json_of_text(text_at(store, series.items->name)), "count",
                                    (json_int_t)slow.slow.count, "slow", slow.slow_ns, "median",
                                    slow.median_ns, "extra", extra));
}

static void add_marked(struct payload *payload, const char *name, enum mark_type type)
{
    AUTO(vector_free) struct marks marks = {0};
    marks_select(payload->query, type, &marks);
    add_table(payload, name, &marks);
    if (payload->query->options.slowest > 0)
        return;
    struct mark_series series = {0};
    for (int done = 0; done < MOST_COMPARED_SERIES && marks_next_series(&marks, &series); done++)
        add_slowest(payload, type, series);
}

/* Regions are not marked, but seen: each is a run of one thread's samples in the same body. */
static void add_regions(struct payload *payload)
{
    const struct store *store = payload->store;
    const struct runtime_place *places = payload->timeline->openmp;
    AUTO(vector_free) struct marks regions = {0};
    function_id open = 0;
    for (size_t i = 0; places && i < payload->samples.count; i++) {
        const struct sample *sample = sample_at(store, payload->samples.items[i]);
        const struct measure *measure = measure_at(store, sample->measure);
        if (!measure->wait && (measure->metric != payload->timeline->cpu || !sample->count))
            continue;
        function_id body = places[sample->stack].body;
        if (body && (body != open || vector_last(&regions)->thread != sample->thread))
            vector_push(&regions, (struct mark){.start_ns = sample->time_ns,
                                                .thread = sample->thread,
                                                .name = function_label(store, body)});
        open = body;
        if (body) {
            struct mark *region = vector_last(&regions);
            uint64_t length = sample->time_ns - region->start_ns;
            region->length_ns =
                GREATER(region->length_ns, length + (measure->wait ? sample->weight : 0));
        }
    }
    add_table(payload, "regions", &regions);
}

static struct error *add(struct payload *payload)
{
    payload_set(payload, "slowest", json_array());
    add_marked(payload, "frames", MARK_FRAME);
    add_marked(payload, "tasks", MARK_TASK);
    add_regions(payload);
    return NULL;
}

const struct page_part page_marks = {.order = 60, .add = add};
