/* The command line of gperftools' pprof, for the scripts and the hands that know it. */
#include "analysis/code/listing/listing.h"

#include "analysis/critical/metric.h"
#include "base/system/file.h"
#include "cli/command.h"
#include "cli/pprof/base.h"
#include "cli/pprof/text.h"
#include "cli/reading.h"
#include "elf/module.h"
#include "export/call_graph.h"
#include "export/exporter.h"
#include "table/print/terminal.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum output {
    OUTPUT_TEXT,
    OUTPUT_CALLGRIND,
    OUTPUT_COLLAPSED,
    OUTPUT_DOT,
    OUTPUT_SVG,
    OUTPUT_PDF,
    OUTPUT_PS,
    OUTPUT_GIF,
    OUTPUT_GV,
    OUTPUT_EVINCE,
    OUTPUT_WEB,
    OUTPUT_COUNT,
};

static const struct {
    const char *format, *viewer;
} graphs[OUTPUT_COUNT] = {
    [OUTPUT_DOT] = {"dot", NULL},        [OUTPUT_SVG] = {"svg", NULL},
    [OUTPUT_PDF] = {"pdf", NULL},        [OUTPUT_PS] = {"ps", NULL},
    [OUTPUT_GIF] = {"gif", NULL},        [OUTPUT_GV] = {"ps", "gv"},
    [OUTPUT_EVINCE] = {"pdf", "evince"}, [OUTPUT_WEB] = {"svg", "xdg-open"},
};

struct pprof_settings {
    bool outputs[OUTPUT_COUNT];
    bool grains[GRAIN_ADDRESSES + 1];
    bool cumulative, drop_negative;
    const char *list, *disassemble, *base;
    long node_count;
    const char *node_fraction, *edge_fraction; /* as text, since 0 is a value */
    struct words source_maps;
    struct reading_options reading;
};

#define AT(member) offsetof(struct pprof_settings, member)
#define FLAG(name, member, text)                                                                   \
    {                                                                                              \
        name, 0, OPTION_FLAG, AT(member), .help = text                                             \
    }

static const struct option_group output_options = {
    "What to write",
    (const struct option_spec[]){
        FLAG("text", outputs[OUTPUT_TEXT], "A table; the default"),
        {"list", 0, OPTION_TEXT, AT(list), "REGEX", .help = "The source of matching functions"},
        {"disasm", 0, OPTION_TEXT, AT(disassemble), "REGEX", .help = "Their machine code"},
        FLAG("callgrind", outputs[OUTPUT_CALLGRIND], "A file for KCachegrind"),
        FLAG("collapsed", outputs[OUTPUT_COLLAPSED], "Folded stacks, for flame graphs"),
        FLAG("dot", outputs[OUTPUT_DOT], "The call graph, for Graphviz"),
        FLAG("svg", outputs[OUTPUT_SVG], "The call graph as SVG"),
        FLAG("pdf", outputs[OUTPUT_PDF], "The call graph as PDF"),
        FLAG("ps", outputs[OUTPUT_PS], "The call graph as PostScript"),
        FLAG("gif", outputs[OUTPUT_GIF], "The call graph as GIF"),
        FLAG("gv", outputs[OUTPUT_GV], "Show the call graph in gv"),
        FLAG("evince", outputs[OUTPUT_EVINCE], "Show the call graph in evince"),
        FLAG("web", outputs[OUTPUT_WEB], "Show the call graph in a browser"),
        {0},
    },
};

static const struct option_group shape_options = {
    "What to show",
    (const struct option_spec[]){
        FLAG("functions", grains[GRAIN_FUNCTIONS], "A row for each function; the default"),
        FLAG("lines", grains[GRAIN_LINES], "A row for each source line"),
        FLAG("files", grains[GRAIN_FILES], "A row for each source file"),
        FLAG("addresses", grains[GRAIN_ADDRESSES], "A row for each address"),
        FLAG("cum", cumulative, "Sort by the cumulative column"),
        {"focus", 0, OPTION_TEXT, AT(reading.query.focus), "REGEX",
         .help = "Keep only the stacks that hold a matching function"},
        {"ignore", 0, OPTION_TEXT, AT(reading.query.ignore), "REGEX",
         .help = "Drop the stacks that hold a matching function"},
        {"base", 0, OPTION_PATH, AT(base), "PROFILE", .help = "Subtract this profile"},
        FLAG("drop_negative", drop_negative, "Count negative differences as 0"),
        {"nodecount", 0, OPTION_NUMBER, AT(node_count), "N",
         .help = "Show at most N rows or nodes; a graph has 80", .minimum = 1, .maximum = 1e9},
        {"nodefraction", 0, OPTION_TEXT, AT(node_fraction), "FRACTION",
         .help = "Draw no node below this part of the whole; 0.005"},
        {"edgefraction", 0, OPTION_TEXT, AT(edge_fraction), "FRACTION",
         .help = "Draw no edge below this part of the whole; 0.001"},
        {"lib_prefix", 0, OPTION_PATH, AT(reading.import.sysroot), "FOLDER",
         .help = "The root under which the libraries are"},
        {"source-map", 0, OPTION_LIST, AT(source_maps), "OLD=NEW",
         .help = "Read source that was under OLD from NEW"},
        {0},
    },
};

/* The index of the flag that is set, or 0. Counts those that are. */
static size_t chosen(const bool *flags, size_t length, size_t *count)
{
    size_t index = 0;
    for (size_t i = 0; i < length; i++) {
        index = flags[i] ? i : index;
        *count += flags[i];
    }
    return index;
}

static struct error *read_fraction(const char *name, const char *text, double *fraction)
{
    struct option_spec option = {.name = name, .type = OPTION_REAL, .maximum = 1};
    return text ? option_set(&option, fraction, text) : NULL;
}

static struct error *show_graph(const struct query *query, enum output output,
                                const struct call_graph_options *options)
{
    const char *format = graphs[output].format, *viewer = graphs[output].viewer;
    const char *folder = getenv("TMPDIR");
    AUTO_FREE char *path =
        xformat("%s/dwell-XXXXXX.%s", folder && *folder ? folder : "/tmp", format);
    AUTO_FCLOSE FILE *file = fdopen(mkstemps(path, (int)strlen(format) + 1), "w");
    if (!file)
        return error_errno("cannot write %s", path);
    TRY(call_graph_write(query, format, options, file));
    if (fflush(file) != 0)
        return error_errno("cannot write %s", path);
    pid_t child;
    errno =
        posix_spawnp(&child, viewer, NULL, NULL, (char *[]){(char *)viewer, path, NULL}, environ);
    if (errno)
        return error_errno("the graph is in %s, but %s cannot be run", path, viewer);
    waitpid(child, NULL, 0);
    if (output != OUTPUT_WEB) /* a browser reads it later */
        unlink(path);
    return NULL;
}

static struct error *write_graph(const struct pprof_settings *settings, const struct query *query,
                                 enum output output)
{
    struct call_graph_options options = CALL_GRAPH_DEFAULTS;
    options.node_count = settings->node_count ? (size_t)settings->node_count : options.node_count;
    TRY(read_fraction("nodefraction", settings->node_fraction, &options.node_fraction));
    TRY(read_fraction("edgefraction", settings->edge_fraction, &options.edge_fraction));
    return graphs[output].viewer ? show_graph(query, output, &options)
                                 : call_graph_write(query, graphs[output].format, &options, stdout);
}

/* A gperftools profile holds no source paths. They come from the program that the user named. */
static bool may_read_any_source(const struct pprof_settings *settings, const struct store *store)
{
    table_for_each (run, run, store)
        if (strcmp(text_at(store, run->source), "gperftools") != 0)
            return false;
    return settings->reading.import.program;
}

static struct error *write_listing(struct pprof_settings *settings, const struct query *query)
{
    if (may_read_any_source(settings, query->store))
        vector_push(&settings->source_maps, "/");
    struct listing_options listing = {
        .source = settings->list,
        .assembly = settings->disassemble,
        .as_pattern = true,
        .search = {.maps = settings->source_maps.items, .map_count = settings->source_maps.count}};
    return listing_print(query, listing.source ? settings->list : settings->disassemble, &listing,
                         NULL, stdout);
}

static struct error *write_other(struct pprof_settings *settings, const struct query *query,
                                 enum output output)
{
    if (settings->list || settings->disassemble)
        return write_listing(settings, query);
    if (graphs[output].format)
        return write_graph(settings, query, output);
    return export_write(output == OUTPUT_CALLGRIND ? "callgrind" : "folded", query, NULL);
}

/* Like newer pprofs, it also takes profiles without a program. */
static struct error *find_program(char ***operands, char **program)
{
    AUTO(auto_elf_module) struct elf_module *elf = NULL;
    if (!**operands)
        return error_new("name a program and its profile: dwell pprof --text PROGRAM PROFILE");
    AUTO_ERROR struct error *error = elf_module_open(**operands, &elf);
    if (!error && !(*operands)[1])
        return error_new("name the profile after the program %s", **operands);
    if (!error)
        *program = realpath(*(*operands)++, NULL);
    return NULL;
}

static struct error *write_output(void *parsed, char **operands)
{
    struct pprof_settings *settings = parsed;
    size_t outputs = !!settings->list + !!settings->disassemble, grains = 0;
    enum output output = chosen(settings->outputs, OUTPUT_COUNT, &outputs);
    enum pprof_grain grain = chosen(settings->grains, LENGTH(settings->grains), &grains);
    bool is_text = output == OUTPUT_TEXT && !settings->list && !settings->disassemble;
    if (outputs > 1 || grains > 1)
        return error_new("only one of %s can be given",
                         outputs > 1 ? "--text, --list, --dot and the other outputs"
                                     : "--functions, --lines, --files and --addresses");

    AUTO_FREE char *program = NULL;
    TRY(find_program(&operands, &program));
    struct reading_options *options = &settings->reading;
    options->import.program = program;
    AUTO(reading_close) struct reading reading = {0};
    TRY(profile_load((const char *const *)operands, &options->import, &reading.profile));
    run_id first_base = UINT32_MAX;
    if (settings->base)
        TRY(pprof_add_base(&reading.profile, settings->base, &options->import, &first_base));
    if (settings->base && !is_text)
        TRY(pprof_keep_growth(&reading.profile, first_base));
    if (output == OUTPUT_COLLAPSED && !settings->base)
        options->query.metric = METRIC_SAMPLES;
    if (graphs[output].format && grain != GRAIN_FUNCTIONS)
        run_warn(reading.profile.store, 0, "A graph's nodes are always functions.");
    TRY(query_open_any(&reading.query, &reading.profile, &options->query));

    struct terminal terminal = terminal_of(stderr, NULL);
    table_for_each (warning, warning, reading.query.store)
        terminal_paragraph(&terminal, STYLE_YELLOW,
                           "dwell: warning: ", text_at(reading.query.store, warning->text));
    if (!is_text)
        return write_other(settings, &reading.query, output);
    struct pprof_text_options text = {grain, settings->cumulative, settings->drop_negative,
                                      (size_t)settings->node_count, first_base};
    pprof_print_text(&reading.query, &text, stdout);
    return NULL;
}

const struct command command_pprof = {
    .name = "pprof",
    .topic = TOPIC_READ,
    .summary = "Read profiles with the flags of gperftools' pprof",
    .usage = "[FLAG...] [PROGRAM] PROFILE...",
    .description =
        "Takes the common flags of pprof, and prints its columns: samples in the function, their "
        "share, the running share, samples with callees, their share, and the name. A profile may "
        "be in any format that dwell reads. PROGRAM stands for the one that a gperftools profile "
        "names, which may have been moved.\n"
        "\n"
        "  dwell pprof --text --cum ./server server.prof",
    .options = {{&output_options, 0}, {&shape_options, 0}},
    .settings_size = sizeof(struct pprof_settings),
    .perform = write_output,
};
