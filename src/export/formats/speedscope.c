/* speedscope's own format: one sampled profile for each thread, in the order of time. */
#include "base/system/install.h"
#include "export/exporter.h"
#include "export/tracks.h"
#include "table/json.h"

/* A frame's index is that of its group. The one after the last stands for hidden stacks. */
static void write_frames(const struct thread_tracks *tracks, FILE *stream)
{
    const struct store *store = tracks->store;
    const char *before = "";
    fputs(",\n\"shared\":{\"frames\":[", stream);
    vector_for_each (group, &tracks->tree.groups) {
        const struct function *function = function_at(store, group->frame.function);
        const char *file = function->file ? text_at(store, function->file)
                                          : function_module_name(store, group->frame.function);
        json_print(stream, before,
                   json_pack("{s:o,s:o*,s:o*}", "name",
                             json_of_text(function_name(store, group->frame.function)), "file",
                             file ? json_of_text(file) : NULL, "line",
                             function->line ? json_integer(function->line) : NULL));
        before = ",\n";
    }
    json_print(stream, before, json_pack("{s:s}", "name", MARKER_HIDDEN));
    fputs("]}", stream);
}

static void join_repeats(struct track_samples *samples)
{
    size_t kept = 0;
    vector_for_each (timed, samples)
        if (kept && samples->items[kept - 1].node == timed->node)
            samples->items[kept - 1].weight += timed->weight;
        else
            samples->items[kept++] = *timed;
    samples->count = kept;
}

static void write_stacks(const struct thread_tracks *tracks, const struct track_samples *samples,
                         FILE *stream)
{
    AUTO(vector_free) struct node_path path = {0};
    for (size_t i = 0; i < samples->count && !ferror(stream); i++) {
        tracks_path(tracks, samples->items[i].node, &path);
        fputs(i ? ",\n" : "", stream);
        vector_for_each (node, &path)
            fprintf(stream, "%c%zu", node == path.items ? '[' : ',',
                    *node ? tracks->tree.nodes.items[*node].group : tracks->tree.groups.count);
        fputc(']', stream);
    }
}

static void write_profile(const struct thread_tracks *tracks, struct thread_track *track,
                          enum metric_unit unit, FILE *stream)
{
    static const char *const units[] = {
        [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_COUNT] = "none", [UNIT_BYTES] = "bytes"};
    AUTO_FREE char *process = track_process_title(tracks, track);
    const char *thread = track_thread_title(tracks, track);
    AUTO_FREE char *title = track->thread->tid
                                ? xformat("%s: %s %u", process, thread, track->thread->tid)
                                : xstrdup(tracks_title(tracks));
    join_repeats(&track->samples);
    json_print(stream, "{\"type\":\"sampled\",\"name\":", json_of_text(title));
    fprintf(stream, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%.0f,\n\"samples\":[",
            units[unit], track->weight);
    write_stacks(tracks, &track->samples, stream);
    fputs("],\n\"weights\":[", stream);
    vector_for_each (timed, &track->samples)
        fprintf(stream, "%s%.0f", timed == track->samples.items ? "" : ",", timed->weight);
    fputs("]}", stream);
}

static struct error *write_speedscope(const struct query *query, FILE *stream)
{
    AUTO(tracks_free) struct thread_tracks tracks;
    tracks_build(&tracks, query, &query->metric, frame_key_function);
    AUTO_FREE char *name = xformat("%s (%s)", tracks_title(&tracks), query->metric.name);
    fprintf(stream,
            "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
            "\"exporter\":\"dwell@%s\"",
            install_version());
    json_print(stream, ",\"name\":", json_of_text(name));
    write_frames(&tracks, stream);

    size_t written = 0, heaviest = 0;
    double most = 0;
    fputs(",\n\"profiles\":[", stream);
    vector_for_each (track, &tracks.all) {
        if (!track->samples.count)
            continue;
        heaviest = track->weight > most ? written : heaviest;
        most = GREATER(most, track->weight);
        fputs(written++ ? ",\n" : "", stream);
        write_profile(&tracks, track, query->metric.unit, stream);
    }
    fprintf(stream, "],\n\"activeProfileIndex\":%zu}\n", heaviest);
    return NULL;
}

const struct exporter exporter_speedscope = {
    .name = "speedscope",
    .summary = "For speedscope, with one profile for each thread",
    .write = write_speedscope,
    .needs_samples = true,
};
