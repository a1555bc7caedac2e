#include "analysis/critical/metric.h"
#include "page/part/cutting.h"
#include "query/select/marks.h"
#include "query/select/ranges.h"
#include "store/tables/calls/edge.h"
#include "store/tables/causes/kernel_use.h"
#include "store/tables/locks/contention.h"
#include "store/tables/marks/marked_frame.h"
#include "store/tables/marks/marked_task.h"
#include "store/tables/memory/heap_change.h"
#include "store/tables/page/part.h"
#include "store/tables/property.h"
#include "store/tables/waits/span.h"

static bool keeps_stack(const struct query *query, stack_id stack)
{
    return stack ? query_keeps_stack(query, stack) : !query->options.focus;
}

/* A wait that reaches into the selected time stays whole. Queries of the part cut it. */
static bool keeps_sample(const struct query *query, const struct sample *sample)
{
    uint64_t length = measure_at(query->store, sample->measure)->wait ? sample->weight : 1;
    return keeps_stack(query, sample->stack) &&
           query_kept_length(query, sample->thread, sample->time_ns, length);
}

static void add_path(const struct cutting *cutting)
{
    struct store *store = cutting->store;
    AUTO(vector_free) struct path_shares shares = {0};
    AUTO(strings_free) struct strings doubts = {0};
    AUTO_ERROR struct error *no_path = critical_shares(store, &shares, &doubts);
    vector_for_each (share, &shares) {
        const struct sample *row = &share->sample;
        if (row->weight && keeps_sample(cutting->query, row))
            kept_share_add(store, &(struct kept_share){row->time_ns, row->weight, row->thread,
                                                       row->stack, row->measure, row->count});
    }
    vector_for_each (doubt, &doubts)
        property_intern(store, &(struct property){.name = text_intern(store, PROPERTY_PATH_DOUBT),
                                                  .text = text_intern(store, *doubt)});
}

/* --focus and --ignore keep a thread only for its stacks. */
static void choose_threads(struct cutting *cutting)
{
    const struct query *query = cutting->query;
    const struct store *store = cutting->store;
    table_for_each (sample, sample, store)
        cutting->threads[sample->thread] |= keeps_sample(query, sample);
    table_for_each (share, kept_share, store)
        cutting->threads[share->thread] = true;
    bool by_stacks = query->options.focus || query->options.ignore;
    for (thread_id id = 1; id < thread_end(store); id++) {
        const struct thread *thread = thread_at(store, id);
        uint64_t life = (thread->end_ns ? thread->end_ns : UINT64_MAX) - thread->start_ns;
        cutting->threads[id] |= !by_stacks && query_kept_length(query, id, thread->start_ns, life);
        cutting->processes[thread->process] |= cutting->threads[id];
    }
}

/* Marks keep the numbers that they have in the whole. */
static void cut_marks(const struct cutting *cutting)
{
    struct store *store = cutting->store;
    const struct query_options *options = &cutting->query->options;
    AUTO(vector_free) struct time_ranges ranges = {0};
    AUTO_ERROR struct error *checked_before =
        options->frame || options->task || options->slowest > 0
            ? marked_ranges(store, options, &ranges)
            : NULL;
    struct time_range window = query_window(cutting->query);
    vector_for_each (range, &ranges)
        if (range->end_ns > window.start_ns && range->start_ns < window.end_ns)
            kept_mark_add(store, &(struct kept_mark){range->process, range->thread, range->start_ns,
                                                     range->end_ns});
    AUTO(vector_free) struct marks frames = {0}, tasks = {0};
    marks_select(cutting->query, MARK_FRAME, &frames);
    marks_select(cutting->query, MARK_TASK, &tasks);
    store_clear(store, &marked_frame_schema);
    store_clear(store, &marked_task_schema);
    vector_for_each (mark, &frames)
        marked_frame_add(store, &(struct marked_frame){mark->start_ns, mark->length_ns,
                                                       mark->thread, mark->name, mark->number});
    vector_for_each (mark, &tasks)
        marked_task_add(store, &(struct marked_task){mark->start_ns, mark->length_ns, mark->thread,
                                                     mark->name, mark->depth, mark->number});
}

static bool happens_in_selection(const struct query *query, const struct schema *schema,
                                 const void *row, thread_id thread, uint64_t time_ns)
{
    if (schema == &span_schema)
        return query_kept_length(query, thread, time_ns, ((const struct span *)row)->length_ns);
    if (schema == &kernel_use_schema)
        return query_kept_length(query, thread, time_ns,
                                 ((const struct kernel_use *)row)->length_ns);
    struct time_range window = query_window(query);
    if (time_ns < window.start_ns && schema->rules->clip) {
        char copy[schema->row_size];
        return schema->rules->clip(query->store, memcpy(copy, row, sizeof copy),
                                   window.start_ns - time_ns);
    }
    return thread ? query_keeps_time(query, thread, time_ns)
                  : window.start_ns <= time_ns && time_ns < window.end_ns;
}

/* It goes by a table's fields, so a table that this file does not know is cut too. */
static bool keeps_event(void *context, const struct schema *schema, void *row)
{
    const struct cutting *cutting = context;
    const struct query *query = cutting->query;
    if (schema == &sample_schema)
        return keeps_sample(query, row);
    const struct field *time = NULL;
    thread_id thread = 0;
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        row_id id = field->target ? (row_id)field_get(field, row) : 0;
        if (id && ((field->target == &thread_schema && !cutting->threads[id]) ||
                   (field->target == &process_schema && !cutting->processes[id]) ||
                   (field->target == &run_schema && !query_keeps_run(query, id)) ||
                   (field->target == &stack_schema && !query_keeps_stack(query, id))))
            return false;
        thread = field->target == &thread_schema ? id : thread;
        time = field->is_time && !time ? field : time;
    }
    bool was_chosen = schema == &marked_frame_schema || schema == &marked_task_schema ||
                      schema == &kept_share_schema || schema == &heap_change_schema;
    return !time || was_chosen ||
           happens_in_selection(query, schema, row, thread, field_get(time, row));
}

static void hold_stacks_of(struct cutting *cutting, const struct schema *schema)
{
    for (size_t i = 0; i < schema->field_count; i++)
        for (row_id id = 1; schema->fields[i].target == &stack_schema &&
                            id < cutting->store->tables[schema->index].end;
             id++)
            cutting->stacks[field_get(&schema->fields[i], table_row(cutting->store, schema, id))] =
                true;
}

static void hold_callers(struct cutting *cutting)
{
    const struct store *store = cutting->store;
    for (stack_id id = stack_end(store) - 1; id; id--) {
        cutting->stacks[stack_at(store, id)->caller] |= cutting->stacks[id];
        for (site_id site = location_at(store, stack_at(store, id)->location)->site;
             site && cutting->stacks[id]; site = site_at(store, site)->inlined_at)
            cutting->functions[site_at(store, site)->function] = true;
    }
}

/* Counts are of a whole run. A function keeps its own, but not the name of a caller that is cut. */
static bool keeps_edge(void *context, const struct schema *schema, void *row)
{
    (void)schema;
    const struct cutting *cutting = context;
    struct edge *edge = row;
    if (!cutting->functions[location_outer_function(cutting->store, edge->caller)])
        edge->caller = 0;
    return cutting->functions[edge->callee];
}

void cut_events(struct cutting *cutting)
{
    struct store *store = cutting->store;
    add_path(cutting);
    cut_memory(cutting);
    choose_threads(cutting);
    cut_marks(cutting);
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        if (schemas[i]->kind == TABLE_STREAM && schemas[i] != &contention_schema) {
            store_retain(store, schemas[i], keeps_event, cutting);
            hold_stacks_of(cutting, schemas[i]);
        }
    hold_callers(cutting);
    if (!cutting->keeps_whole_runs)
        store_retain(store, &edge_schema, keeps_edge, cutting);
}
