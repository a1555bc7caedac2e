/* Functions and modules are matched by name, so a rebuilt or renamed binary matches. */
#include "analysis/diff/diff.h"
#include "analysis/diff/namesakes.h"
#include "analysis/diff/series.h"
#include "base/system/file.h"
#include "query/own_code.h"
#include "store/tables/calls/edge.h"
#include "store/tables/calls/uncounted.h"

static bool is_same_build(const struct store *own, const struct module *module,
                          const struct store *other, const struct module *rival)
{
    if (module->build_id || rival->build_id)
        return !strcmp(text_at(own, module->build_id), text_at(other, rival->build_id));
    return module->file_size == rival->file_size && module->modified_ns == rival->modified_ns &&
           !strcmp(text_at(own, module->path), text_at(other, rival->path));
}

/* What both sides call a module, or NULL when the other has none like it. */
static const char *shared_module_name(const struct store *own, const struct store *other,
                                      module_id id, bool *same_build)
{
    const struct module *module = module_at(own, id);
    const char *name = path_base(text_at(own, module->path)), *shared = NULL;
    *same_build = false;
    table_for_each (rival, module, other) {
        const char *rival_name = path_base(text_at(other, rival->path));
        if (is_same_build(own, module, other, rival)) {
            *same_build = true;
            return strcmp(name, rival_name) < 0 ? name : rival_name;
        }
        shared = strcmp(name, rival_name) ? shared : name;
    }
    return shared;
}

/* An offset means nothing in another build, so such code is compared as one lump. */
static char *unnamed_code_name(const struct store *own, const struct store *other,
                               function_id function)
{
    bool same_build;
    const char *module =
        shared_module_name(own, other, function_at(own, function)->module, &same_build);
    const char *offset = strrchr(function_name(own, function), '+');
    if (same_build && offset)
        return xformat("%s%s", module, offset);
    return module ? xformat("[unnamed code in %s]", module) : xstrdup("[unnamed code]");
}

void diff_function_names(const struct store *base, const struct store *new, enum side side,
                         struct strings *names)
{
    const struct store *own = side == SIDE_BASE ? base : new;
    pair_namesakes(base, new, side == SIDE_BASE, names);
    for (function_id id = 1; id < function_end(own); id++) {
        const struct function *row = function_at(own, id);
        if (row->kind == FUNCTION_UNNAMED && row->module) {
            free(names->items[id]);
            names->items[id] = unnamed_code_name(own, side == SIDE_BASE ? new : base, id);
        }
    }
}

static struct item *function_item(struct diff_series *series, function_id function)
{
    const struct store *store = series->query->store;
    uint32_t *index = &series->item_of_function[function];
    if (!*index) {
        const char *name = series->function_names.items[function];
        struct item *item = series_item(series, series_key(series, 0, name));
        if (!item->name) {
            item->name = xstrdup(name);
            item->module = function_module_name(store, function);
        }
        *index = (uint32_t)(item - series->items.items) + 1;
    }
    return &series->items.items[*index - 1];
}

uint64_t frame_key_function_item(void *context, const struct store *store,
                                 const struct frame *frame)
{
    struct diff_series *series = context;
    if (series->charges_callers && site_is_inlined_library(store, frame->site))
        return 0;
    struct item *item = function_item(series, frame->function);
    *(frame->inlined ? &item->has_inlined_code : &item->has_own_code) = true;
    item->has_lines |= site_at(store, frame->site)->line != 0;
    return series->item_of_function[frame->function];
}

static bool gather_calls(struct diff_series *series)
{
    const struct query *query = series->query;
    table_for_each (edge, edge, query->store)
        if (edge->metric == query->metric.stored[0] && edge->callee &&
            !query_hides(query, edge->callee))
            function_item(series, edge->callee)->amounts[series->index_of_run[edge->run]].weight +=
                (double)edge->amount;
    if (!series->items.count)
        return false;
    table_for_each (uncounted, uncounted, query->store)
        if (uncounted->function && series->index_of_run[uncounted->run] < series->runs)
            function_item(series, uncounted->function)->is_uncounted = true;
    if (query->options.focus || query->options.ignore || query->options.thread ||
        query->options.process)
        vector_push(&series->warnings,
                    xstrdup("Calls are counted over whole runs, whatever else is filtered."));
    return true;
}

static struct error *gather_functions(struct diff_series *series)
{
    series->item_of_function = xcalloc(function_end(series->query->store), sizeof(uint32_t));
    if (strcmp(series->query->metric.name, METRIC_CALLS) != 0 || !gather_calls(series))
        series_add_frames(series, frame_key_function_item);
    return NULL;
}

static struct error *gather_own_functions(struct diff_series *series)
{
    const struct store *store = series->query->store;
    AUTO_FREE struct own_call *calls = own_calls_find(store);
    vector_for_each (histogram, &series->histograms) {
        struct stack_histogram cut = {0};
        histogram_add_own(&cut, store, calls, histogram);
        histogram_free(histogram);
        *histogram = cut;
    }
    series->charges_callers = true;
    return gather_functions(series);
}

static uint64_t key_of_module_item(void *context, const struct store *store,
                                   const struct frame *frame)
{
    struct diff_series *series = context;
    const struct function *function = function_at(store, frame->function);
    bool same_build;
    const char *name = function->kind == FUNCTION_MARKER ? function_name(store, frame->function)
                       : function->module
                           ? shared_module_name(store, series->other, function->module, &same_build)
                           : MARKER_UNKNOWN;
    name = name ? name : function_module_name(store, frame->function);
    struct item *item = series_item(series, series_key(series, 0, name ? name : MARKER_UNKNOWN));
    if (!item->name)
        item->name = xstrdup(name ? name : MARKER_UNKNOWN);
    /* A renamed program is known by its main(). */
    if (!strcmp(function_name(store, frame->function), "main"))
        item->keys[1] = 1;
    return (uint64_t)(item - series->items.items) + 1;
}

static struct error *gather_modules(struct diff_series *series)
{
    series_add_frames(series, key_of_module_item);
    return NULL;
}

const struct granularity granularity_function = {"function", gather_functions,
                                                 .divides_whole = true};
const struct granularity granularity_own_function = {"own-function", gather_own_functions,
                                                     .divides_whole = true};
const struct granularity granularity_module = {"module", gather_modules, .divides_whole = true};
