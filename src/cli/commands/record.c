#include "cli/command.h"
#include "cli/push/pushing.h"
#include "cli/reading.h"
#include "cli/recording.h"
#include "cli/shell/settings_file.h"
#include "report/summary.h"

struct record_command_settings {
    struct recording_options record;
    struct push_options push;
    struct print_options print;
    const char *saved;
};

static int run(struct record_command_settings *settings, char **operands, bool summarises)
{
    settings->record.recorder.command = operands;
    settings->record.recorder.report = settings->print.report;
    AUTO(saved_settings_free) struct saved_settings saved = {0};
    struct record_outcome outcome = {.status = STATUS_DWELL_FAILED};
    struct error *error = settings_apply(settings->saved, &saved, &settings->record);
    if (!error)
        error = record_and_push(&settings->record, &settings->push, &outcome);
    AUTO_FREE char *path = outcome.path;
    if (error)
        return error_report(error, outcome.status);
    if (outcome.ranked) {
        if (!outcome.rank)
            fprintf(stderr,
                    "dwell: each rank writes its own file, such as %s. Give them all to dwell "
                    "report.\n",
                    path);
    } else if (summarises || settings->print.report || settings->print.format) {
        if ((error = summary_print((const char *[]){path, NULL}, &settings->print, stderr)))
            return error_report(error, STATUS_DWELL_FAILED);
    } else {
        fprintf(stderr, "dwell: wrote %s. Read it with dwell report, explain or view.\n", path);
    }
    return outcome.status;
}

static int run_record(void *settings, char **operands)
{
    return run(settings, operands, false);
}

static int run_and_summarise(void *settings, char **operands)
{
    return run(settings, operands, true);
}

#define RECORD_COMMAND(function)                                                                   \
    {                                                                                              \
        .name = "record", .topic = TOPIC_MEASURE,                                                  \
        .summary = "Record a program, a running process, a container or the machine",              \
        .usage = "[OPTION...] -- PROGRAM [ARGUMENT...]\n"                                          \
                 "[OPTION...] (-p PID | --cgroup PATH | --all) [--duration SECONDS]",              \
        .description = description,                                                                \
        .options = {{&target_option_group, offsetof(struct record_command_settings, record)},      \
                    {&sampling_option_group, offsetof(struct record_command_settings, record)},    \
                    {&settings_option_group, offsetof(struct record_command_settings, saved)},     \
                    {&push_option_group, offsetof(struct record_command_settings, push)},          \
                    {&print_option_group, offsetof(struct record_command_settings, print)}},       \
        .settings_size = sizeof(struct record_command_settings), .takes_program = true,            \
        .passes_on_status = true, .run = function,                                                 \
    }

static const char description[] =
    "Samples every thread and child process, with whole stacks and waits, and writes one file that "
    "can be read on any machine. The program needs no rebuild, and keeps its input, output and "
    "exit status.\n\n"
    "Without the word 'record', or with --report or --format, dwell then prints a summary.";

const struct command command_record = RECORD_COMMAND(run_record);
const struct command record_and_summarise = RECORD_COMMAND(run_and_summarise);
