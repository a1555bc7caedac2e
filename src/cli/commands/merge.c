#include "import/merge.h"
#include "cli/command.h"
#include "cli/reading.h"

struct merge_settings {
    const char *output;
    bool no_source;
    struct import_options import;
};

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"output", 'o', OPTION_PATH, offsetof(struct merge_settings, output), "FILE",
         .help = "Write the merged recording to this file"},
        {"no-source", 0, OPTION_FLAG, offsetof(struct merge_settings, no_source),
         .help = "Leave source text and the arguments of programs out"},
        {0},
    },
};

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static int run(void *context, char **operands)
{
    const struct merge_settings *settings = context;
    if (!settings->output || !*operands)
        return error_report(error_new("name the result and its parts: dwell merge -o FILE FILE..."),
                            STATUS_BAD_INPUT);
    struct merge_totals totals = {0};
    struct error *error = merge_files((const char *const *)operands, &settings->import,
                                      settings->no_source, settings->output, &totals);
    if (error)
        return error_report(error, STATUS_BAD_INPUT);
    fprintf(stderr, "dwell: %s holds %zu run%s from %zu file%s", settings->output, totals.runs,
            plural(totals.runs), totals.files, plural(totals.files));
    if (totals.ranks)
        fprintf(stderr, ": %zu rank%s on %zu host%s", totals.ranks, plural(totals.ranks),
                totals.hosts, plural(totals.hosts));
    fputs(".\n", stderr);
    return 0;
}

const struct command command_merge = {
    .name = "merge",
    .topic = TOPIC_SHARE,
    .summary = "Join recordings into one",
    .usage = "-o FILE FILE...",
    .description =
        "Joins runs of one program, the ranks of a job, or recordings of different metrics. Each "
        "run keeps its host and rank. Merged files can be merged again, so a large job can be "
        "reduced as a tree. It refuses a run that is given twice, and a metric that is measured in "
        "ways that cannot be added.\n"
        "\n"
        "  dwell merge -o job.dwell job.*.dwell",
    .options = {{&own_options, 0}, {&import_option_group, offsetof(struct merge_settings, import)}},
    .settings_size = sizeof(struct merge_settings),
    .run = run,
};
