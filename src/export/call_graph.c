#include "export/call_graph.h"

#include "base/system/file.h"
#include "export/drawing.h"
#include "export/graph_model.h"
#include "query/numbers.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NAME_WIDTH = 48,
    /* Graphviz takes minutes over a dense graph. */
    MOST_ARCS_A_NODE = 4,
};

/* From a pale grey at 0 to a strong orange at 1, which differ in lightness too. */
static void append_heat(struct buffer *dot, const char *attribute, uint32_t cold, uint32_t hot,
                        double heat)
{
    buffer_printf(dot, " %s=\"#", attribute);
    for (int shift = 16; shift >= 0; shift -= 8) {
        double from = cold >> shift & 0xff, to = hot >> shift & 0xff;
        buffer_printf(dot, "%02x", (unsigned)(from + (to - from) * fmin(heat, 1)));
    }
    buffer_append_byte(dot, '"');
}

static void append_node(struct markup *markup, const struct query *query,
                        const struct graph_node *node, double whole)
{
    struct buffer *dot = &markup->text;
    enum metric_unit unit = query->metric.unit;
    double heat = sqrt(node->self / whole);
    buffer_printf(dot, "  f%u [label=<<font point-size=\"%.0f\"><b> ", node->function,
                  11 + 15 * heat);
    markup_append_name(markup, function_name(query->store, node->function), NAME_WIDTH);
    buffer_printf(dot, " </b></font>%s<br/>", node->inlined ? "<br/>(inlined)" : "");
    if (node->self > 0)
        buffer_printf(dot, "self %s (%.1f%%)<br/>", number_amount(node->self, unit).text,
                      100 * node->self / whole);
    if (node->total_known)
        buffer_printf(dot, "total %s (%.1f%%)", number_amount(node->total, unit).text,
                      100 * node->total / whole);
    buffer_append_byte(dot, '>');
    append_heat(dot, "fillcolor", 0xf6f7fa, 0xf0a15e, heat);
    append_heat(dot, "color", 0xaab1c0, 0xb04a00, node->total / whole);
    buffer_append_text(dot, "];\n");
}

static void append_arc(struct buffer *dot, const struct graph_arc *arc, enum metric_unit unit,
                       double whole)
{
    double share = fmin(arc->weight / whole, 1);
    buffer_printf(dot, "  f%u -> f%u [label=\"", arc->caller, arc->callee);
    if (arc->weight > 0)
        buffer_printf(dot, " %s\\l", number_amount(arc->weight, unit).text);
    if (arc->calls > 0)
        buffer_printf(dot, " %s\\l", number_of(arc->calls, "call", "calls").text);
    buffer_printf(dot, "\" penwidth=%.1f weight=%.0f%s", 1 + 4 * share, 1 + 50 * share,
                  arc->indirect ? " style=dashed" : "");
    append_heat(dot, "color", 0xaab1c0, 0xb04a00, sqrt(share));
    buffer_append_text(dot, "];\n");
}

static struct buffer graph_text(const struct query *query, const struct graph_model *model)
{
    struct markup markup = {.is_dot = true};
    struct buffer *dot = &markup.text;
    buffer_append_text(dot, "digraph dwell {\n"
                            "  graph [fontname=\"sans-serif\" labelloc=t labeljust=l pad=0.2 "
                            "nodesep=0.3 ranksep=0.3 label=<<b>");
    markup_append_title(&markup, query, model->whole);
    buffer_append_text(dot, "</b><br align=\"left\"/>");
    if (model->left_out)
        buffer_printf(dot, "Left out: %s. Dashed calls pass through them.<br align=\"left\"/>",
                      number_of((double)model->left_out, "function", "functions").text);
    buffer_append_text(dot, " >];\n"
                            "  node [shape=box style=\"filled,rounded\" fontname=\"sans-serif\" "
                            "fontsize=10 fontcolor=\"#1a1f2e\" margin=\"0.15,0.07\"];\n"
                            "  edge [fontname=\"sans-serif\" fontsize=10 fontcolor=\"#4a5163\" "
                            "arrowsize=0.7];\n");
    vector_for_each (node, &model->nodes)
        append_node(&markup, query, node, model->whole);
    for (size_t i = 0; i < LESSER(model->arcs.count, MOST_ARCS_A_NODE * model->nodes.count); i++)
        append_arc(dot, &model->arcs.items[i], query->metric.unit, model->whole);
    buffer_append_text(dot, "}\n");
    return markup.text;
}

/* Both of its streams are files in memory, so that neither side can wait for the other. */
static struct error *run_graphviz(const char *format, const struct buffer *dot,
                                  struct buffer *picture)
{
    AUTO_CLOSE int input = memfd_create("dot", MFD_CLOEXEC);
    AUTO_CLOSE int output = memfd_create("picture", MFD_CLOEXEC);
    if (input < 0 || output < 0 || !file_write_all(input, dot->data, dot->size))
        return error_errno("cannot hand the graph to Graphviz");
    lseek(input, 0, SEEK_SET);

    /* Graphviz's own PostScript writer knows only Latin-1. */
    AUTO_FREE char *option = xformat("-T%s%s", format, strcmp(format, "ps") ? "" : ":cairo");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t child;
    errno = posix_spawnp(&child, "dot", &actions, NULL, (char *[]){"dot", option, NULL}, environ);
    bool started = errno == 0;
    posix_spawn_file_actions_destroy(&actions);
    if (!started)
        return error_errno("%s needs the graphviz package: cannot run dot", format);
    int status = 0;
    if (waitpid(child, &status, 0) < 0 || status != 0)
        return error_new("Graphviz's dot failed to write %s", format);
    lseek(output, 0, SEEK_SET);
    return file_read_descriptor(output, SIZE_MAX / 2, picture);
}

struct error *call_graph_write(const struct query *query, const char *format,
                               const struct call_graph_options *options, FILE *stream)
{
    static const struct call_graph_options defaults = CALL_GRAPH_DEFAULTS;
    AUTO(graph_model_free) struct graph_model model = {0};
    graph_model_build(&model, query, options ? options : &defaults);
    if (model.whole <= 0)
        return error_new("there is nothing to draw: no stack has any %s", query->metric.name);

    AUTO(buffer_free) struct buffer dot = graph_text(query, &model), picture = {0};
    bool is_dot = strcmp(format, "dot") == 0;
    if (!is_dot)
        TRY(run_graphviz(format, &dot, &picture));
    const struct buffer *result = is_dot ? &dot : &picture;
    fwrite(result->data, 1, result->size, stream);
    return NULL;
}
