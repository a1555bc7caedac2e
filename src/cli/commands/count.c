#include "cli/command.h"
#include "cli/reading.h"
#include "cli/shell/settings_file.h"
#include "collect/valgrind/simulation.h"
#include "report/views.h"
#include "table/view.h"

#include <string.h>

#ifdef __x86_64__
#define CAN_PATCH true
#else
#define CAN_PATCH false
#endif

enum {
    ROWS_SHOWN = 10
};

struct count_settings {
    struct recording_options record;
    const char *select, *saved;
    struct print_options print;
};

#define AT(member) .offset = offsetof(struct count_settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"output", 'o', OPTION_PATH, AT(record.recorder.output), "FILE",
         .help = "Write this file instead of profile.dwell"},
        {"select", 0, OPTION_TEXT, AT(select), "WHAT",
         .help =
             "Any of calls, loops, blocks and cache, separated by commas. The default is calls"},
        {"in", 0, OPTION_TEXT, AT(record.calls.in), "REGEX",
         .help =
             "Count the calls of the functions and libraries that match, instead of the program's"},
        {"frequency", 'F', OPTION_NUMBER, AT(record.recorder.frequency), "HZ",
         "While counting calls, take about this many samples a second, instead of 1000",
         .minimum = 1, .maximum = 50000},
        {"no-probe", 0, OPTION_FLAG, AT(record.probe.disabled),
         .help = "Do not emulate the hot code to find out why it is slow"},
        {"no-source", 0, OPTION_FLAG, AT(record.code.no_source),
         .help = "Leave source text and the arguments of programs out of the recording"},
        {0},
    },
};

enum kind {
    CALLS,
    BLOCKS,
    LOOPS,
    CACHE,
    KIND_COUNT
};

static struct error *read_kinds(const char *text, bool wanted[KIND_COUNT])
{
    static const char *const names[KIND_COUNT] = {"calls", "blocks", "loops", "cache"};
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
        enum kind kind = 0;
        while (kind < KIND_COUNT && strcmp(word, names[kind]) != 0)
            kind++;
        if (kind == KIND_COUNT)
            return error_new("--select takes calls, loops, blocks and cache, but not '%s'", word);
        wanted[kind] = true;
    }
    return NULL;
}

static struct error *show(const struct count_settings *settings, char *path,
                          const bool wanted[KIND_COUNT])
{
    struct print_options print = settings->print;
    bool for_people = print_is_for_people(&print);
    AUTO(reading_close) struct reading reading = {0};
    TRY(reading_open(&reading, &(struct reading_options){.query = {.all_rows = !for_people}},
                     (char *[]){path, NULL}));
    if (print.report)
        TRY(profile_spare_file(&reading.profile, print.report));
    AUTO(result_free) struct result result = {0};
    TRY(view_build(wanted[LOOPS]    ? "loops"
                   : wanted[BLOCKS] ? "blocks"
                                    : NULL,
                   &reading.query, &result));
    if (!wanted[LOOPS] && !wanted[BLOCKS] && !wanted[CACHE])
        TRY(result_sort(&result, "calls"));
    result.text_limit = ROWS_SHOWN;
    result_note(&result, "Wrote %s. For more: dwell report [--view graph%s], or dwell annotate.",
                path,
                wanted[LOOPS] || wanted[BLOCKS] || wanted[CACHE] ? "|loops|blocks|lines" : "");
    return result_print(&result, &print, stderr);
}

static struct error *count(struct count_settings *settings, struct record_outcome *outcome)
{
    struct recording_options *options = &settings->record;
    if (!options->recorder.command[0])
        return error_new("nothing to count: give a program after --");
    AUTO(saved_settings_free) struct saved_settings saved = {0};
    TRY(settings_apply(settings->saved, &saved, options));
    const char *select = settings->select ? settings->select : saved.counted;
    bool wanted[KIND_COUNT] = {0};
    TRY(read_kinds(select && *select ? select : "calls", wanted));
    options->calls.enabled = true;
    options->recorder.no_arguments = options->code.no_source;
    options->calls.in = options->calls.in ? options->calls.in : saved.functions;
    struct simulation_options simulation = {options->calls.in, wanted[CACHE],
                                            options->code.no_source};
    TRY(!CAN_PATCH || wanted[LOOPS] || wanted[BLOCKS] || wanted[CACHE]
            ? record_simulated(&options->recorder, &simulation, outcome)
            : recording_run(options, outcome));
    struct error *error = outcome->ranked ? NULL : show(settings, outcome->path, wanted);
    if (error)
        outcome->status = STATUS_DWELL_FAILED;
    return error;
}

static int run(void *context, char **operands)
{
    struct count_settings *settings = context;
    settings->record.recorder.command = operands;
    settings->record.recorder.report = settings->print.report;
    struct record_outcome outcome = {.status = STATUS_DWELL_FAILED};
    struct error *error = count(settings, &outcome);
    free(outcome.path);
    return error ? error_report(error, outcome.status) : outcome.status;
}

const struct command command_count = {
    .name = "count",
    .topic = TOPIC_MEASURE,
    .summary = "Count calls, loop trips and blocks exactly, or simulate the caches",
    .usage = "[OPTION...] -- PROGRAM [ARGUMENT...]",
    .description =
        "Counts each call, with its caller, at close to native speed, and samples the same run. "
        "The program needs no rebuild, and keeps its input, output and exit status.\n"
        "\n"
        "Loops, blocks and caches are counted under Valgrind, with calls too. Such a run is 20 to "
        "100 times slower and gives no times; read it together with an ordinary recording.\n"
        "\n"
        "  dwell count -- ./app\n"
        "  dwell count --in 'libz|^malloc$' -- ./app\n"
        "  dwell count --select loops,cache -o counts.dwell -- ./app",
    .options = {{&own_options, 0},
                {&settings_option_group, offsetof(struct count_settings, saved)},
                {&print_option_group, offsetof(struct count_settings, print)}},
    .settings_size = sizeof(struct count_settings),
    .takes_program = true,
    .passes_on_status = true,
    .run = run,
};
