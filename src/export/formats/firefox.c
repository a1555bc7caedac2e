/* The Firefox Profiler's processed format, version 49, which later versions upgrade as they load
 * it. Each thread has its own tables, and each table is an object of columns. */
#include "base/system/file.h"
#include "export/exporter.h"
#include "export/tracks.h"
#include "query/origin.h"
#include "table/json.h"

enum category {
    CATEGORY_OTHER,
    CATEGORY_PROGRAM,
    CATEGORY_LIBRARY,
    CATEGORY_KERNEL,
    CATEGORY_WAIT,
    CATEGORY_MARK,
    CATEGORY_COUNT,
};

enum {
    PROCESSED_VERSION = 49,
    GECKO_VERSION = 30,
    PHASE_INTERVAL = 1,
    RESOURCE_LIBRARY = 1,
    NO_RESOURCE = -1,
};

#define FRAME_COLUMNS                                                                              \
    "func line category subcategory address inlineDepth nativeSymbol innerWindowID "               \
    "implementation column"

struct columns {
    json_t *object;
    json_int_t length;
    struct map rows; /* by key, each its index plus one */
};

struct tables {
    const struct thread_tracks *tracks;
    json_t *strings, *string_indexes;
    struct columns stacks, frames, functions, resources, symbols;
    struct node_path path;
};

static struct columns columns_new(const char *names)
{
    struct columns columns = {.object = json_object()};
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] != 0)) {
        AUTO_FREE char *name = xstrndup(names, length);
        json_object_set_new(columns.object, name, json_array());
    }
    return columns;
}

/* Takes a row as an array with one value for each column, and returns its index. */
static json_int_t columns_add(struct columns *columns, json_t *row)
{
    const char *name;
    json_t *column;
    size_t index = 0;
    json_object_foreach(columns->object, name, column)
    {
        json_array_append(column, json_array_get(row, index++));
    }
    json_decref(row);
    return columns->length++;
}

static json_int_t columns_add_keyed(struct columns *columns, uint64_t key, json_t *row)
{
    map_insert(&columns->rows, key)->value = (uint64_t)columns->length + 1;
    return columns_add(columns, row);
}

/* -1 when there is no such row. */
static json_int_t columns_find(const struct columns *columns, uint64_t key)
{
    return (json_int_t)map_value(&columns->rows, key) - 1;
}

static json_t *columns_finish(struct columns *columns)
{
    json_object_set_new(columns->object, "length", json_integer(columns->length));
    map_free(&columns->rows);
    return columns->object;
}

static json_t *string_of(struct tables *tables, const char *text)
{
    if (!json_object_get(tables->string_indexes, text)) {
        json_object_set_new_nocheck(tables->string_indexes, text,
                                    json_integer((json_int_t)json_array_size(tables->strings)));
        json_array_append_new(tables->strings, json_of_text(text));
    }
    return json_incref(json_object_get(tables->string_indexes, text));
}

static json_t *milliseconds(double nanoseconds)
{
    return json_real(nanoseconds / 1e6);
}

/* A module's index among the libraries is its row's, less one. */
static json_int_t resource_of(struct tables *tables, function_id function)
{
    const struct store *store = tables->tracks->store;
    module_id module = function_at(store, function)->module;
    if (!module)
        return NO_RESOURCE;
    if (columns_find(&tables->resources, module) >= 0)
        return columns_find(&tables->resources, module);
    const char *name = function_module_name(store, function);
    return columns_add_keyed(&tables->resources, module,
                             json_pack("[I,o,n,i]", (json_int_t)module - 1,
                                       string_of(tables, name ? name : ""), RESOURCE_LIBRARY));
}

static json_int_t function_of(struct tables *tables, function_id id)
{
    const struct store *store = tables->tracks->store;
    const struct function *function = function_at(store, id);
    if (columns_find(&tables->functions, id) >= 0)
        return columns_find(&tables->functions, id);
    return columns_add_keyed(
        &tables->functions, id,
        json_pack("[o,I,o?,o?,n,b,b]",
                  string_of(tables, id ? function_name(store, id) : MARKER_HIDDEN),
                  resource_of(tables, id),
                  function->file ? string_of(tables, text_at(store, function->file)) : NULL,
                  function->line ? json_integer(function->line) : NULL, false, false));
}

static enum category category_of(const struct store *store, function_id function)
{
    if (function_is_kernel(store, function) || function_is_marker(store, function, MARKER_KERNEL))
        return CATEGORY_KERNEL;
    if (!function_at(store, function)->module)
        return CATEGORY_OTHER;
    return function_origin(store, function) == ORIGIN_PROGRAM ? CATEGORY_PROGRAM : CATEGORY_LIBRARY;
}

/* The profiler shows a line in its function's file, so one of another file is left out. */
static json_int_t frame_of(struct tables *tables, const struct frame *frame)
{
    const struct store *store = tables->tracks->store;
    if (columns_find(&tables->frames, frame->site) >= 0)
        return columns_find(&tables->frames, frame->site);
    const struct site *site = site_at(store, frame->site);
    bool has_line = site->line && site->file == function_at(store, frame->function)->file;
    return columns_add_keyed(&tables->frames, frame->site,
                             json_pack("[I,o?,i,i,i,i,n,n,n,n]",
                                       function_of(tables, frame->function),
                                       has_line ? json_integer(site->line) : NULL,
                                       category_of(store, frame->function), 0, -1, 0));
}

static json_int_t stack_of(struct tables *tables, uint32_t leaf)
{
    static const struct frame hidden;
    json_int_t stack = columns_find(&tables->stacks, leaf);
    if (stack >= 0)
        return stack;
    tracks_path(tables->tracks, leaf, &tables->path);
    vector_for_each (node, &tables->path) {
        json_int_t prefix = stack;
        if ((stack = columns_find(&tables->stacks, *node)) >= 0)
            continue;
        const struct frame *frame = *node ? call_tree_frame(&tables->tracks->tree, *node) : &hidden;
        stack =
            columns_add_keyed(&tables->stacks, *node,
                              json_pack("[I,o?,i,i]", frame_of(tables, frame),
                                        prefix < 0 ? NULL : json_integer(prefix),
                                        category_of(tables->tracks->store, frame->function), 0));
    }
    return stack;
}

/* Samples and markers may be millions, so their columns are printed as they are worked out. */
enum marker_column {
    MARKER_NAME,
    MARKER_START,
    MARKER_END,
    MARKER_PHASE,
    MARKER_CATEGORY,
    MARKER_DATA,
    MARKER_COLUMNS,
};

/* The waits come first, then the tasks, and then the frames. */
static json_t *marker_cell(struct tables *tables, const struct thread_track *track, size_t row,
                           enum marker_column column)
{
    const struct store *store = tables->tracks->store;
    const struct track_sample *wait = row < track->waits.count ? &track->waits.items[row] : NULL;
    size_t index = row - track->waits.count;
    bool is_task = index < track->tasks.count;
    const struct track_mark *mark = wait      ? NULL
                                    : is_task ? &track->tasks.items[index]
                                              : &track->frames.items[index - track->tasks.count];
    double start_ns = (double)(wait ? wait->time_ns : mark->start_ns);
    switch (column) {
    case MARKER_NAME: {
        AUTO_FREE char *title = wait ? wait_title(store, wait->measure) : NULL;
        return string_of(tables, wait ? title : text_at(store, mark->name));
    }
    case MARKER_START:
        return milliseconds(start_ns);
    case MARKER_END:
        return milliseconds(start_ns + (wait ? wait->weight : (double)mark->length_ns));
    case MARKER_PHASE:
        return json_integer(PHASE_INTERVAL);
    case MARKER_CATEGORY:
        return json_integer(wait ? CATEGORY_WAIT : CATEGORY_MARK);
    default:
        return wait ? json_pack("{s:s,s:{s:o,s:I}}", "type", "Wait", "cause", "time",
                                milliseconds(start_ns), "stack", stack_of(tables, wait->node))
                    : json_pack("{s:s}", "type", is_task ? "Task" : "Frame");
    }
}

static void print_markers(FILE *stream, struct tables *tables, const struct thread_track *track)
{
    static const char *const names[] = {"name",  "startTime", "endTime",
                                        "phase", "category",  "data"};
    size_t count = track->waits.count + track->tasks.count + track->frames.count;
    fprintf(stream, "{\"length\":%zu", count);
    for (enum marker_column column = 0; column < MARKER_COLUMNS; column++) {
        fprintf(stream, ",\"%s\":[", names[column]);
        for (size_t row = 0; row < count; row++)
            json_print(stream, row ? "," : "", marker_cell(tables, track, row, column));
        fputc(']', stream);
    }
    fputc('}', stream);
}

enum sample_column {
    SAMPLE_STACK,
    SAMPLE_TIME,
    SAMPLE_WEIGHT,
    SAMPLE_CPU, /* only where the weights are times */
    SAMPLE_COLUMNS,
};

static json_t *sample_cell(struct tables *tables, const struct track_sample *sample, double time_ns,
                           bool is_time, enum sample_column column)
{
    switch (column) {
    case SAMPLE_STACK:
        return json_integer(stack_of(tables, sample->node));
    case SAMPLE_TIME:
        return milliseconds(time_ns);
    case SAMPLE_WEIGHT:
        return is_time ? milliseconds(sample->weight) : json_real(sample->weight);
    default:
        return json_real(measure_at(tables->tracks->store, sample->measure)->wait ? 0
                                                                                  : sample->weight);
    }
}

/* Without times of their own, the samples are laid end to end. */
static void print_samples(FILE *stream, struct tables *tables, const struct thread_track *track,
                          enum metric_unit unit)
{
    static const char *const names[] = {"stack", "time", "weight", "threadCPUDelta"};
    static const char *const weight_types[] = {
        [UNIT_NANOSECONDS] = "tracing-ms", [UNIT_COUNT] = "samples", [UNIT_BYTES] = "bytes"};
    bool is_time = unit == UNIT_NANOSECONDS;
    fprintf(stream, "{\"length\":%zu,\"weightType\":\"%s\"", track->samples.count,
            weight_types[unit]);
    for (enum sample_column column = 0; column < (is_time ? SAMPLE_COLUMNS : SAMPLE_CPU);
         column++) {
        double laid_ns = 0;
        fprintf(stream, ",\"%s\":[", names[column]);
        vector_for_each (sample, &track->samples) {
            double time_ns = tables->tracks->has_times ? (double)sample->time_ns : laid_ns;
            json_print(stream, sample == track->samples.items ? "" : ",",
                       sample_cell(tables, sample, time_ns, is_time, column));
            laid_ns += is_time ? sample->weight : 1e6;
        }
        fputc(']', stream);
    }
    fputc('}', stream);
}

static json_t *describe_thread(const struct thread_tracks *tracks, const struct thread_track *track)
{
    AUTO_FREE char *process = track_process_title(tracks, track);
    AUTO_FREE char *pid = xformat("%u", track->pid);
    double origin = (double)track->origin_ns;
    return json_pack(
        "{s:o,s:o,s:s,s:s,s:I,s:b,s:o,s:o?,s:o,s:o?,s:[]}", "name",
        json_of_text(track_thread_title(tracks, track)), "processName", json_of_text(process),
        "processType", "default", "pid", pid, "tid", (json_int_t)track->tid, "isMainThread",
        thread_is_main(tracks->store, track->thread), "registerTime",
        milliseconds(origin + (double)track->thread->start_ns), "unregisterTime",
        track->thread->end_ns ? milliseconds(origin + (double)track->thread->end_ns) : NULL,
        "processStartupTime", milliseconds(origin + (double)track->process->start_ns),
        "processShutdownTime",
        track->process->end_ns ? milliseconds(origin + (double)track->process->end_ns) : NULL,
        "pausedRanges");
}

static void print_thread(FILE *stream, const struct thread_tracks *tracks,
                         const struct thread_track *track, enum metric_unit unit)
{
    struct tables tables = {
        tracks,
        json_array(),
        json_object(),
        .stacks = columns_new("frame prefix category subcategory"),
        .frames = columns_new(FRAME_COLUMNS),
        .functions =
            columns_new("name resource fileName lineNumber columnNumber isJS relevantForJS"),
        .resources = columns_new("lib name host type"),
        .symbols = columns_new("libIndex address name functionSize"),
    };
    fputs("{\"samples\":", stream);
    print_samples(stream, &tables, track, unit);
    fputs(",\"markers\":", stream);
    print_markers(stream, &tables, track);
    json_t *thread = describe_thread(tracks, track);
    json_object_set_new(thread, "stackTable", columns_finish(&tables.stacks));
    json_object_set_new(thread, "frameTable", columns_finish(&tables.frames));
    json_object_set_new(thread, "funcTable", columns_finish(&tables.functions));
    json_object_set_new(thread, "resourceTable", columns_finish(&tables.resources));
    json_object_set_new(thread, "nativeSymbols", columns_finish(&tables.symbols));
    json_object_set_new(thread, "stringArray", tables.strings);
    fputc(',', stream);
    json_write(stream, thread, JSON_COMPACT | JSON_EMBED);
    fputc('}', stream);
    json_decref(thread);
    json_decref(tables.string_indexes);
    vector_free(&tables.path);
}

static json_t *categories(void)
{
    static const char *const looks[CATEGORY_COUNT][2] = {
        [CATEGORY_OTHER] = {"Other", "grey"},    [CATEGORY_PROGRAM] = {"Program", "yellow"},
        [CATEGORY_LIBRARY] = {"System", "blue"}, [CATEGORY_KERNEL] = {"Kernel", "orange"},
        [CATEGORY_WAIT] = {"Wait", "purple"},    [CATEGORY_MARK] = {"Marks", "green"},
    };
    json_t *list = json_array();
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        json_array_append_new(list, json_pack("{s:s,s:s,s:[s]}", "name", looks[i][0], "color",
                                              looks[i][1], "subcategories", "Other"));
    return list;
}

static json_t *marker_schema(const char *type)
{
    return json_pack("{s:s,s:[s,s],s:s,s:[]}", "name", type, "display", "marker-chart",
                     "marker-table", "chartLabel", "{marker.name}", "data");
}

static json_t *describe_profile(const struct thread_tracks *tracks)
{
    static const char *const flags[] = {"symbolicated", "symbolicationNotSupported",
                                        "usesOnlyOneStackType", "doesNotUseFrameImplementation",
                                        "sourceCodeIsNotOnSearchfox"};
    const struct run *run = run_at(tracks->store, 1);
    json_t *meta =
        json_pack("{s:i,s:i,s:i,s:i}", "version", GECKO_VERSION, "preprocessedProfileVersion",
                  PROCESSED_VERSION, "processType", 0, "stackwalk", 1);
    for (size_t i = 0; i < LENGTH(flags); i++)
        json_object_set_new(meta, flags[i], json_true());
    json_object_set_new(meta, "product", json_of_text(tracks_title(tracks)));
    json_object_set_new(meta, "interval", json_real(run->frequency ? 1000.0 / run->frequency : 1));
    json_object_set_new(meta, "startTime", milliseconds((double)tracks->start_unix_ns));
    json_object_set_new(meta, "categories", categories());
    json_object_set_new(
        meta, "markerSchema",
        json_pack("[o,o,o]", marker_schema("Wait"), marker_schema("Task"), marker_schema("Frame")));
    json_object_set_new(
        meta, "sampleUnits",
        json_pack("{s:s,s:s,s:s}", "time", "ms", "eventDelay", "ms", "threadCPUDelta", "ns"));
    return meta;
}

static json_t *libraries(const struct store *store)
{
    json_t *list = json_array();
    table_for_each (module, module, store) {
        const char *path = text_at(store, module->path);
        json_array_append_new(
            list, json_pack("{s:o,s:o,s:o,s:o,s:s,s:o,s:s}", "name", json_of_text(path_base(path)),
                            "debugName", json_of_text(path_base(path)), "path", json_of_text(path),
                            "debugPath", json_of_text(path), "breakpadId", "", "codeId",
                            json_of_text(text_at(store, module->build_id)), "arch", ""));
    }
    return list;
}

static uint64_t key_of_site(void *context, const struct store *store, const struct frame *frame)
{
    (void)context, (void)store;
    return frame->site;
}

static struct error *write_firefox(const struct query *query, FILE *stream)
{
    AUTO(tracks_free) struct thread_tracks tracks;
    tracks_build(&tracks, query, &query->metric, key_of_site);
    json_print(stream, "{\"meta\":", describe_profile(&tracks));
    json_print(stream, ",\n\"libs\":", libraries(query->store));
    fputs(",\n\"pages\":[],\"threads\":[", stream);
    vector_for_each (track, &tracks.all) {
        fputs(track == tracks.all.items ? "\n" : ",\n", stream);
        print_thread(stream, &tracks, track, query->metric.unit);
    }
    fputs("]}\n", stream);
    return NULL;
}

const struct exporter exporter_firefox = {
    .name = "firefox",
    .summary = "For the Firefox Profiler, with waits, tasks and frames as markers",
    .write = write_firefox,
    .needs_samples = true,
};
