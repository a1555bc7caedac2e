/* The Trace Event format, which Perfetto opens. Slices on one track must nest, so a thread's
 * stacks, waits and tasks each get a track of their own. */
#include "export/exporter.h"
#include "export/tracks.h"
#include "store/tables/marks/marked_counter.h"
#include "table/json.h"

#include <math.h>

struct perfetto_trace {
    FILE *stream;
    struct thread_tracks tracks;
    const char *separator;
    uint32_t pid, tid; /* of the track being written */
    uint32_t next_free_tid, track_count;
    struct map pids; /* by process row */
};

static void trace_free(struct perfetto_trace *trace)
{
    tracks_free(&trace->tracks);
    map_free(&trace->pids);
}

/* Readers add times as doubles, and drop a slice that a rounding error makes overlap the next.
 * An eighth of a microsecond is the finest step that is exact both in binary and in nanoseconds. */
static double exact_microseconds(uint64_t time_ns)
{
    return round((double)time_ns / 125) / 8;
}

/* Leaves the event open for more fields. */
static void start_event(struct perfetto_trace *trace, char phase, uint64_t time_ns,
                        const char *name)
{
    fprintf(trace->stream, "%s{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,\"ts\":%.3f", trace->separator,
            phase, trace->pid, trace->tid, exact_microseconds(time_ns));
    json_print(trace->stream, ",\"name\":", json_of_text(name));
    trace->separator = ",\n";
}

static void end_event(struct perfetto_trace *trace, const char *category, json_t *arguments)
{
    if (arguments)
        json_print(trace->stream, ",\"args\":", arguments);
    fprintf(trace->stream, ",\"cat\":\"%s\"}", category);
}

static void write_metadata(struct perfetto_trace *trace, const char *name, const char *key,
                           json_t *value)
{
    start_event(trace, 'M', 0, name);
    end_event(trace, "__metadata", json_pack("{s:o}", key, value));
}

static void start_track(struct perfetto_trace *trace, uint32_t tid, const char *name)
{
    trace->tid = tid;
    write_metadata(trace, "thread_name", "name", json_of_text(name));
    write_metadata(trace, "thread_sort_index", "sort_index", json_integer(++trace->track_count));
}

static void start_side_track(struct perfetto_trace *trace, const struct thread_track *track,
                             const char *contents)
{
    AUTO_FREE char *name = xformat("%s %u %s", track_thread_title(&trace->tracks, track),
                                   track->thread->tid, contents);
    start_track(trace, trace->next_free_tid++, name);
}

static void write_slice(struct perfetto_trace *trace, uint64_t start_ns, uint64_t length_ns,
                        const char *name, const char *category, json_t *arguments)
{
    start_event(trace, 'X', start_ns, name);
    fprintf(trace->stream, ",\"dur\":%.3f",
            exact_microseconds(start_ns + length_ns) - exact_microseconds(start_ns));
    end_event(trace, category, arguments);
}

static void close_frames(struct perfetto_trace *trace, struct node_path *open, size_t kept,
                         uint64_t time_ns)
{
    while (open->count > kept) {
        start_event(trace, 'E', time_ns,
                    tracks_node_name(&trace->tracks, open->items[--open->count]));
        end_event(trace, "cpu", NULL);
    }
}

/* A sample stands for the time before it. It is moved up to its neighbour when that is near, or in
 * its way, so that each function's slices add up to its CPU time. */
static void write_stacks(struct perfetto_trace *trace, const struct thread_track *track)
{
    AUTO(vector_free) struct node_path open = {0}, path = {0};
    uint64_t reached = track->origin_ns + track->thread->start_ns;
    vector_for_each (sample, &track->samples) {
        uint64_t length = (uint64_t)sample->weight;
        uint64_t start = sample->time_ns - LESSER(length, sample->time_ns);
        if (start > reached + length) {
            close_frames(trace, &open, 0, reached);
            reached = start;
        }
        tracks_path(&trace->tracks, sample->node, &path);
        size_t shared = 0;
        while (shared < LESSER(open.count, path.count) && open.items[shared] == path.items[shared])
            shared++;
        close_frames(trace, &open, shared, reached);
        for (; shared < path.count; shared++) {
            start_event(trace, 'B', reached, tracks_node_name(&trace->tracks, path.items[shared]));
            end_event(trace, "cpu", NULL);
            vector_push(&open, path.items[shared]);
        }
        reached += length;
    }
    close_frames(trace, &open, 0, reached);
}

static void write_waits(struct perfetto_trace *trace, const struct thread_track *track)
{
    uint64_t reached = 0;
    start_side_track(trace, track, "waits");
    vector_for_each (wait, &track->waits) {
        AUTO_FREE char *title = wait_title(trace->tracks.store, wait->measure);
        AUTO_FREE char *callers = tracks_node_callers(&trace->tracks, wait->node);
        uint64_t start = GREATER(wait->time_ns, reached);
        reached = start + (uint64_t)wait->weight;
        write_slice(trace, start, reached - start, title, "wait",
                    json_pack("{s:o}", "stack", json_of_text(callers)));
    }
}

static void write_tasks(struct perfetto_trace *trace, const struct thread_track *track)
{
    start_side_track(trace, track, "tasks");
    vector_for_each (task, &track->tasks)
        write_slice(trace, task->start_ns, task->length_ns,
                    text_at(trace->tracks.store, task->name), "task", NULL);
}

/* Frames of different names may overlap, so each name has its track. */
static void write_frames(struct perfetto_trace *trace, const struct thread_track *track)
{
    AUTO(map_free) struct map tid_of_name = {0};
    vector_for_each (frame, &track->frames) {
        const char *name = text_at(trace->tracks.store, frame->name);
        if (!map_find(&tid_of_name, frame->name)) {
            AUTO_FREE char *contents = xformat("frames: %s", name);
            start_side_track(trace, track, contents);
            map_insert(&tid_of_name, frame->name)->value = trace->tid;
        }
        trace->tid = (uint32_t)map_value(&tid_of_name, frame->name);
        write_slice(trace, frame->start_ns, frame->length_ns, name, "frame", NULL);
    }
}

static void write_track(struct perfetto_trace *trace, const struct thread_track *track)
{
    trace->pid = track->pid;
    start_track(trace, track->tid, track_thread_title(&trace->tracks, track));
    if (!map_find(&trace->pids, track->thread->process)) {
        AUTO_FREE char *title = track_process_title(&trace->tracks, track);
        write_metadata(trace, "process_name", "name", json_of_text(title));
        map_insert(&trace->pids, track->thread->process)->pointer = (void *)track;
    }
    write_stacks(trace, track);
    if (track->waits.count)
        write_waits(trace, track);
    if (track->tasks.count)
        write_tasks(trace, track);
    write_frames(trace, track);
}

static void write_counters(struct perfetto_trace *trace, const struct query *query)
{
    table_for_each (counter, marked_counter, query->store) {
        const struct thread_track *track =
            map_pointer(&trace->pids, thread_at(query->store, counter->thread)->process);
        if (!track || !isfinite(counter->value) ||
            !query_keeps_time(query, counter->thread, counter->time_ns))
            continue;
        trace->pid = track->pid;
        trace->tid = track->tid;
        start_event(trace, 'C', track->origin_ns + counter->time_ns,
                    text_at(query->store, counter->name));
        end_event(trace, "counter", json_pack("{s:f}", "value", counter->value));
    }
}

static struct error *write_perfetto(const struct query *query, FILE *stream)
{
    AUTO(trace_free)
    struct perfetto_trace trace = {stream, .separator = "", .next_free_tid = FIRST_FREE_TID};
    struct query_metric cpu;
    bool has_cpu = query_find_metric(query, METRIC_CPU, &cpu);
    if (has_cpu)
        tracks_build(&trace.tracks, query, &cpu, frame_key_function);
    if (!has_cpu || !trace.tracks.has_times)
        return error_new("a timeline needs CPU samples with their times, which this profile lacks; "
                         "use speedscope, firefox or pprof");
    if (!trace.tracks.all.count)
        return error_new("there are no samples to export");
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", stream);
    vector_for_each (track, &trace.tracks.all)
        write_track(&trace, track);
    write_counters(&trace, query);
    fputs("\n]}\n", stream);
    return NULL;
}

const struct exporter exporter_perfetto = {
    .name = "perfetto",
    .summary = "A timeline of stacks, waits, tasks and frames, for Perfetto",
    .write = write_perfetto,
};
