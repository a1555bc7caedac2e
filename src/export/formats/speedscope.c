/* speedscope's own format: one sampled profile for each thread, in the order of time. */
#include "base/system/install.h"
#include "export/exporter.h"
#include "export/lanes.h"
#include "table/json.h"

/* A frame's index is that of its group. The one after the last stands for hidden stacks. */
static void write_frames(const struct lanes *lanes, FILE *stream)
{
    const struct store *store = lanes->store;
    const char *before = "";
    fputs(",\n\"shared\":{\"frames\":[", stream);
    vector_for_each (group, &lanes->tree.groups) {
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

static void join_repeats(struct moments *moments)
{
    size_t kept = 0;
    vector_for_each (moment, moments)
        if (kept && moments->items[kept - 1].node == moment->node)
            moments->items[kept - 1].weight += moment->weight;
        else
            moments->items[kept++] = *moment;
    moments->count = kept;
}

static void write_stacks(const struct lanes *lanes, const struct moments *moments, FILE *stream)
{
    AUTO(vector_free) struct node_path path = {0};
    for (size_t i = 0; i < moments->count && !ferror(stream); i++) {
        lanes_path(lanes, moments->items[i].node, &path);
        fputs(i ? ",\n" : "", stream);
        vector_for_each (node, &path)
            fprintf(stream, "%c%zu", node == path.items ? '[' : ',',
                    *node ? lanes->tree.nodes.items[*node].group : lanes->tree.groups.count);
        fputc(']', stream);
    }
}

static void write_profile(const struct lanes *lanes, struct lane *lane, enum metric_unit unit,
                          FILE *stream)
{
    static const char *const units[] = {
        [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_COUNT] = "none", [UNIT_BYTES] = "bytes"};
    AUTO_FREE char *process = lane_process_title(lanes, lane);
    const char *thread = lane_thread_title(lanes, lane);
    AUTO_FREE char *title = lane->thread->tid
                                ? xformat("%s: %s %u", process, thread, lane->thread->tid)
                                : xstrdup(lanes_title(lanes));
    join_repeats(&lane->samples);
    json_print(stream, "{\"type\":\"sampled\",\"name\":", json_of_text(title));
    fprintf(stream, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%.0f,\n\"samples\":[",
            units[unit], lane->weight);
    write_stacks(lanes, &lane->samples, stream);
    fputs("],\n\"weights\":[", stream);
    vector_for_each (moment, &lane->samples)
        fprintf(stream, "%s%.0f", moment == lane->samples.items ? "" : ",", moment->weight);
    fputs("]}", stream);
}

static struct error *write_speedscope(const struct query *query, FILE *stream)
{
    AUTO(lanes_free) struct lanes lanes;
    lanes_build(&lanes, query, &query->metric, frame_key_function);
    AUTO_FREE char *name = xformat("%s (%s)", lanes_title(&lanes), query->metric.name);
    fprintf(stream,
            "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
            "\"exporter\":\"dwell@%s\"",
            install_version());
    json_print(stream, ",\"name\":", json_of_text(name));
    write_frames(&lanes, stream);

    size_t written = 0, heaviest = 0;
    double most = 0;
    fputs(",\n\"profiles\":[", stream);
    vector_for_each (lane, &lanes.all) {
        if (!lane->samples.count)
            continue;
        heaviest = lane->weight > most ? written : heaviest;
        most = GREATER(most, lane->weight);
        fputs(written++ ? ",\n" : "", stream);
        write_profile(&lanes, lane, query->metric.unit, stream);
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
