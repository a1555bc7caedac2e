#include "analysis/lanes/lane_marks.h"

#include "analysis/parallel/runtime_places.h"
#include "base/string_map.h"
#include "query/select/marks.h"
#include "store/profile/labels.h"
#include "store/tables/marks/marked_counter.h"

#include <math.h>

/* Regions are not marked, but seen: each is a run of one thread's samples in the same body. */
static void find_regions(const struct store *store, struct marks *regions)
{
    AUTO_FREE struct runtime_place *places = runtime_places(store, ORIGIN_OPENMP);
    if (!places)
        return;
    AUTO_FREE size_t *open = xcalloc(thread_end(store), sizeof *open); /* an index plus one */
    metric_id cpu = metric_find(store, METRIC_CPU);
    table_for_each (sample, sample, store) {
        const struct measure *measure = measure_at(store, sample->measure);
        if (!measure->wait && (measure->metric != cpu || !sample->count))
            continue;
        function_id body = places[sample->stack].body;
        size_t *index = &open[sample->thread];
        if (*index && sample->time_ns < regions->items[*index - 1].start_ns)
            continue;
        if (!body) {
            *index = 0;
            continue;
        }
        if (!*index || regions->items[*index - 1].name != function_label(store, body)) {
            vector_push(regions, (struct mark){sample->time_ns, .thread = sample->thread,
                                               .name = function_label(store, body)});
            *index = regions->count;
        }
        struct mark *region = &regions->items[*index - 1];
        uint64_t length = sample->time_ns - region->start_ns + (measure->wait ? sample->weight : 0);
        region->length_ns = GREATER(region->length_ns, length);
    }
}

static int longest_first(const void *left, const void *right)
{
    return COMPARE(((const struct mark *)right)->length_ns, ((const struct mark *)left)->length_ns);
}

static void add_marks(const struct query *query, const struct time_bins *bins, const bool *shown,
                      const char *type, struct marks *marks, json_t *list)
{
    const struct store *store = query->store;
    bool is_frame = !strcmp(type, "frame");
    const char *option = is_frame                ? query->options.frame
                         : !strcmp(type, "task") ? query->options.task
                                                 : NULL;
    AUTO(string_map_free) struct string_map taken = {0};
    vector_sort(marks, longest_first);
    vector_for_each (mark, marks) {
        if (!time_bins_meet(bins, mark->start_ns, mark->length_ns) ||
            !(is_frame || shown[mark->thread]))
            continue;
        uint64_t bin = (uint64_t)fmax(time_bins_place(bins, mark->start_ns), 0);
        struct string_key place =
            is_frame ? NUMBERS_KEY(thread_at(store, mark->thread)->process, mark->name, bin)
                     : NUMBERS_KEY(mark->thread, mark->depth, bin);
        const char *name = text_at(store, mark->name);
        bool is_chosen =
            option && !strncmp(option, name, strlen(name)) &&
            query_keeps_time(query, mark->thread, GREATER(mark->start_ns, bins->from_ns));
        if (!string_map_insert(&taken, place)->value++ || is_chosen)
            json_array_append_new(
                list, json_pack("{ss so si si si sI sI sb}", "type", type, "name",
                                json_of_text(name), "thread", mark->thread, "number", mark->number,
                                "depth", mark->depth, "start", (json_int_t)mark->start_ns, "length",
                                (json_int_t)mark->length_ns, "chosen", is_chosen));
    }
}

struct error *lane_marks_add(const struct query *query, const struct time_bins *bins,
                             const bool *shown, json_t *list)
{
    /* A chosen frame is seen among the others. */
    AUTO(query_close) struct query runs = {0};
    TRY(query_open(
        &runs, query->profile,
        &(struct query_options){.run = query->options.run, .rank = query->options.rank}));
    AUTO(vector_free) struct marks frames = {0}, tasks = {0}, regions = {0};
    marks_select(&runs, MARK_FRAME, &frames);
    marks_select(&runs, MARK_TASK, &tasks);
    find_regions(query->store, &regions);
    add_marks(query, bins, shown, "frame", &frames, list);
    add_marks(query, bins, shown, "task", &tasks, list);
    add_marks(query, bins, shown, "region", &regions, list);
    return NULL;
}

struct counter_lane {
    text_id name;
    process_id process;
    double *values; /* NAN in a bin without a report */
    const struct marked_counter *before;
};

json_t *lane_counters_json(const struct query *query, const struct time_bins *bins)
{
    const struct store *store = query->store;
    AUTO(map_free) struct map index = {0};
    AUTO(vector_free) struct VECTOR(struct counter_lane) lanes = {0};
    vector_reserve(&lanes, 1);
    table_for_each (row, marked_counter, store) {
        if (!row->thread || row->time_ns >= bins->to_ns ||
            !query_keeps_run(query, thread_run(store, row->thread)))
            continue;
        process_id process = thread_at(store, row->thread)->process;
        struct map_entry *entry = map_insert(&index, map_key_pair(process, row->name));
        if (!entry->value) {
            vector_push(&lanes, (struct counter_lane){row->name, process,
                                                      xcalloc(bins->count, sizeof(double)), NULL});
            for (size_t bin = 0; bin < bins->count; bin++)
                vector_last(&lanes)->values[bin] = NAN;
            entry->value = lanes.count;
        }
        struct counter_lane *lane = &lanes.items[entry->value - 1];
        if (row->time_ns >= bins->from_ns) {
            double *value =
                &lane->values[LESSER((size_t)time_bins_place(bins, row->time_ns), bins->count - 1)];
            *value = fmax(*value, row->value);
        } else if (!lane->before || row->time_ns >= lane->before->time_ns) {
            lane->before = row;
        }
    }
    json_t *list = json_array();
    vector_for_each (lane, &lanes) {
        json_t *values = json_array();
        if (lane->before && isnan(lane->values[0]))
            lane->values[0] = lane->before->value;
        for (size_t bin = 0; bin < bins->count; bin++)
            json_array_append_new(values, json_of_number(lane->values[bin]));
        json_array_append_new(list, json_pack("{so si so}", "name",
                                              json_of_text(text_at(store, lane->name)), "process",
                                              lane->process, "values", values));
        free(lane->values);
    }
    return list;
}
