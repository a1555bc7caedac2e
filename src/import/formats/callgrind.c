/* Callgrind's and Cachegrind's files: costs of single places, and of calls with their callees. Each
 * event becomes a metric of its name. */
#include "store/foreign/callgrind.h"
#include "base/text/lines.h"
#include "import/importer.h"
#include "import/named_stacks.h"
#include "store/tables/calls/edge.h"

#include <math.h>

#define MICROSECONDS "_us"

struct importing {
    struct store *store;
    run_id run;
    stack_id root;
    struct map measures; /* by the event's name */
    struct map threads, processes;
    bool has_rounded, has_true_calls, has_judged_calls;
};

static bool recognise(const struct import_input *input)
{
    return callgrind_recognise(input->data, input->size);
}

static bool is_by(const struct store *store, const struct callgrind_header *header,
                  const char *tool)
{
    return text_starts_with(text_at(store, header->creator), tool);
}

static measure_id measure_of(struct importing *importing, const struct callgrind_header *header,
                             text_id event)
{
    struct store *store = importing->store;
    struct map_entry *known = map_insert(&importing->measures, event);
    if (known->value)
        return (measure_id)known->value;
    AUTO_FREE char *name = xstrdup(text_at(store, event));
    bool is_time = text_ends_with(name, MICROSECONDS) && strcmp(name, MICROSECONDS) != 0;
    if (is_time)
        name[strlen(name) - strlen(MICROSECONDS)] = '\0';
    bool is_valgrind = !header->creator ? text_intern(store, "Ir") == header->events[0]
                                        : is_by(store, header, "callgrind");
    bool is_counted = !strcmp(name, "Ir") || !strcmp(name, "Dr") || !strcmp(name, "Dw") ||
                      !strcmp(name, "Bc") || !strcmp(name, "Bi");
    enum metric_quality quality = !is_valgrind ? QUALITY_ESTIMATED
                                  : is_counted ? QUALITY_EXACT
                                               : QUALITY_SIMULATED;
    metric_id metric = metric_find(store, name);
    if (!metric)
        metric = metric_named(store, name, is_time ? UNIT_NANOSECONDS : UNIT_COUNT, quality);
    return (measure_id)(known->value = measure_of_metric(store, metric));
}

static thread_id thread_of(struct importing *importing, const struct callgrind_header *header)
{
    uint32_t pid = (uint32_t)header->pid, tid = header->thread ? (uint32_t)header->thread : pid;
    struct map_entry *process = map_insert(&importing->processes, pid);
    if (!process->value)
        process->value = process_add(importing->store, &(struct process){importing->run, .pid = pid,
                                                                         .name = header->command});
    struct map_entry *thread = map_insert(&importing->threads, map_key_pair(pid, tid));
    if (!thread->value)
        thread->value =
            thread_add(importing->store, &(struct thread){(process_id)process->value, .tid = tid});
    return (thread_id)thread->value;
}

static function_id function_of(struct store *store, const struct callgrind_place *place)
{
    module_id module = place->object ? module_named(store, text_at(store, place->object), "") : 0;
    return function_named(store, module,
                          place->function ? text_at(store, place->function) : MARKER_UNKNOWN,
                          text_at(store, place->function_file), 0);
}

static location_id location_of(struct store *store, const struct callgrind_place *place)
{
    function_id function = function_of(store, place);
    uint32_t line = place->file && place->line <= UINT32_MAX ? (uint32_t)place->line : 0;
    site_id site = site_intern(store, &(struct site){function, place->file, .line = line});
    return location_intern(
        store,
        &(struct location){place->address, function_at(store, function)->module, .site = site});
}

/* Samplers have no counts to give, and write their samples there. */
static bool has_true_calls(const struct store *store, const struct callgrind_header *header)
{
    vector_for_each (description, &header->descriptions)
        if (text_starts_with(text_at(store, *description), CALLGRIND_INEXACT_CALLS))
            return false;
    return strcmp(text_at(store, header->events[0]), "Hits") != 0;
}

static void take(void *context, const struct callgrind_record *record)
{
    struct importing *importing = context;
    struct store *store = importing->store;
    const struct callgrind_header *header = record->header;
    if (record->kind == CALLGRIND_JUMP)
        return;
    if (!importing->has_judged_calls)
        importing->has_true_calls = has_true_calls(store, header);
    importing->has_judged_calls = true;
    location_id location = location_of(store, &record->from);
    function_id callee = record->kind == CALLGRIND_CALL ? function_of(store, &record->to) : 0;
    for (size_t i = 0; i < header->event_count; i++) {
        measure_id measure = measure_of(importing, header, header->events[i]);
        metric_id metric = measure_at(store, measure)->metric;
        double exact =
            record->costs[i] * (metric_at(store, metric)->unit == UNIT_NANOSECONDS ? 1000 : 1);
        uint64_t amount = (uint64_t)round(exact);
        importing->has_rounded |= fabs(exact - round(exact)) > 0.001;
        if (amount && callee && strcmp(text_at(store, header->events[i]), METRIC_CALLS) != 0)
            edge_add(store, &(struct edge){importing->run, location, callee, metric, amount});
        else if (amount && !callee)
            sample_add(store,
                       &(struct sample){.weight = amount,
                                        .thread = thread_of(importing, header),
                                        .stack = stack_push(store, importing->root, location),
                                        .measure = measure});
    }
    if (callee && record->count && importing->has_true_calls) {
        metric_id calls = metric_find(store, METRIC_CALLS);
        edge_add(store,
                 &(struct edge){
                     importing->run, location, callee,
                     calls ? calls : metric_named(store, METRIC_CALLS, UNIT_COUNT, QUALITY_EXACT),
                     record->count});
    }
}

static void importing_free(struct importing *importing)
{
    map_free(&importing->measures);
    map_free(&importing->threads);
    map_free(&importing->processes);
}

static struct error *read_callgrind(const struct import_input *input, struct store *store)
{
    run_id run =
        run_add(store, &(struct run){.source = text_intern(store, "callgrind"), .finished = true});
    AUTO(importing_free)
    struct importing importing = {store, run,
                                  .root = stack_push_marker(store, 0, MARKER_TRUNCATED)};
    AUTO(callgrind_reader_free)
    struct callgrind_reader reader = {store, take, .context = &importing};
    TRY(callgrind_read(&reader, input->data, input->size));
    run_edit(store, run)->command = reader.header.command;
    if (reader.header.totals_differ)
        run_warn(store, run, "The costs do not add up to the file's totals, so some are missing.");
    if (!reader.header.has_totals &&
        (is_by(store, &reader.header, "callgrind") || is_by(store, &reader.header, "dwell")))
        run_warn(store, run, "The file lacks its last line, so it was probably cut short.");
    if (importing.has_rounded)
        run_warn(store, run, "Fractions of a cost were rounded to whole numbers.");
    run_warn(store, run,
             "Callgrind's format has calls but no stacks, so callers are in --view graph alone.");
    return NULL;
}

const struct importer importer_callgrind = {
    .name = "callgrind",
    .recognise = recognise,
    .read = read_callgrind,
};
