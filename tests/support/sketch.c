#include "support/sketch.h"

#include "base/clock.h"
#include "report/views.h"
#include "store/tables/calls/edge.h"
#include "table/print/print.h"
#include "table/view.h"

#include <math.h>

void sketch_free(struct sketch *sketch)
{
    query_close(&sketch->query);
    store_free(sketch->store);
}

struct run *sketch_run(struct sketch *sketch)
{
    static uint64_t started;
    struct store *store = sketch->store = sketch->store ? sketch->store : store_new();
    run_id run = run_add(store, &(struct run){.started_unix_ns = ++started,
                                              .frequency = 1000,
                                              .cores = 2,
                                              .has_exit_status = true,
                                              .has_times = true,
                                              .has_waits = true,
                                              .finished = true});
    process_add(store,
                &(struct process){.run = run, .pid = 100, .name = text_intern(store, "app")});
    sketch_thread(sketch, "app");
    return run_edit(store, run);
}

void sketch_thread(struct sketch *sketch, const char *name)
{
    struct store *store = sketch->store;
    sketch->now_ns = 0;
    sketch->thread = thread_add(store, &(struct thread){.process = process_end(store) - 1,
                                                        .tid = 99 + thread_end(store),
                                                        .name = text_intern(store, name)});
}

function_id sketch_function(struct sketch *sketch, const char *name)
{
    struct store *store = sketch->store;
    if (*name == '[')
        return location_outer_function(store, location_of_marker(store, name));
    struct module module = {.path =
                                text_intern(store, sketch->module ? sketch->module : "/bin/app"),
                            .build_id = text_intern(store, sketch->build_id)};
    return function_intern(
        store, &(struct function){text_intern(store, name), module_intern(store, &module),
                                  text_intern(store, sketch->first_line ? "app.c" : NULL),
                                  sketch->first_line,
                                  .kind = strstr(name, "+0x") ? FUNCTION_UNNAMED : FUNCTION_NAMED});
}

stack_id sketch_stack(struct sketch *sketch, const char *frames)
{
    struct store *store = sketch->store;
    AUTO_FREE char *text = xstrdup(frames);
    stack_id stack = 0;
    for (char *rest = text, *frame; (frame = strsep(&rest, ";"));) {
        char *name = strsep(&frame, ":");
        struct site site = {.line = frame ? (uint32_t)atoi(frame) : sketch->first_line};
        if (*name == '+') {
            site.inlined_at = location_at(store, stack_at(store, stack)->location)->site;
            stack = stack_at(store, stack)->caller;
        }
        site.function = sketch_function(sketch, name + (*name == '+'));
        site.file = function_at(store, site.function)->file;
        stack = stack_push(
            store, stack,
            location_intern(store, &(struct location){.site = site_intern(store, &site)}));
    }
    return stack;
}

static void add(struct sketch *sketch, const char *frames, double time, measure_id measure,
                uint32_t count)
{
    uint64_t weight = (uint64_t)llround(time * MILLISECOND);
    if (weight)
        sample_add(sketch->store, &(struct sample){sketch->now_ns, weight, sketch->thread,
                                                   sketch_stack(sketch, frames), measure, count});
    sketch->now_ns += weight;
    struct run *run = run_edit(sketch->store, thread_run(sketch->store, sketch->thread));
    run->wall_ns = GREATER(run->wall_ns, sketch->now_ns);
}

void sketch_cpu(struct sketch *sketch, const char *stack, double time)
{
    add(sketch, stack, time, measure_of_cpu(sketch->store), (uint32_t)ceil(time));
}

void sketch_wait(struct sketch *sketch, const char *stack, double time)
{
    add(sketch, stack, time, measure_of_wait(sketch->store, WAIT_SLEEP, "", 0), 1);
}

void sketch_calls(struct sketch *sketch, const char *caller, const char *callee, uint64_t calls)
{
    struct store *store = sketch->store;
    stack_id from = sketch_stack(sketch, caller);
    edge_add(store,
             &(struct edge){run_end(store) - 1, stack_at(store, from)->location,
                            sketch_function(sketch, callee),
                            metric_named(store, METRIC_CALLS, UNIT_COUNT, QUALITY_EXACT), calls});
}

const struct query *sketch_query(struct sketch *sketch, struct query_options options)
{
    query_close(&sketch->query);
    assert_success(profile_adopt(&sketch->profile, sketch->store));
    assert_success(query_open(&sketch->query, &sketch->profile, &options));
    return &sketch->query;
}

json_t *sketch_view(struct sketch *sketch, const char *view, struct query_options options)
{
    options.all_rows = true;
    AUTO(result_free) struct result result = {0};
    assert_success(view_build(view, sketch_query(sketch, options), &result));
    AUTO_FCLOSE FILE *file = tmpfile();
    assert_success(result_print(&result, &(struct print_options){.format = "json"}, file));
    rewind(file);
    json_t *json = json_loadf(file, 0, NULL);
    assert_non_null(json);
    return json;
}

void auto_json(json_t **json)
{
    json_decref(*json);
}

json_t *row_named(const json_t *rows, const char *name)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!strcmp(json_string_value(json_object_get(json_array_get(rows, i), "name")), name))
            return json_array_get(rows, i);
    return NULL;
}

double cell_of(const json_t *view, const char *name, const char *key)
{
    json_t *cell = json_object_get(row_named(json_object_get(view, "rows"), name), key);
    if (!cell)
        fail_msg("there is no %s for %s", key, name);
    return json_is_null(cell) ? NAN : json_number_value(cell);
}
