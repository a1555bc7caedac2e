#include "cli/command.h"
#include "cli/push/pushing.h"
#include "cli/reading.h"
#include "cli/recording.h"
#include "cli/shell/settings_file.h"
#include "import/load.h"
#include "remote/client.h"
#include "report/summary.h"

struct record_command_settings {
    struct recording_options record;
    struct push_options push;
    struct print_options print;
    const char *saved;
    struct ssh_options ssh;
};

#define AT(member) offsetof(struct record_command_settings, member)

static const struct option_group ssh_option_group = {
    "On another machine",
    (const struct option_spec[]){
        {"ssh", 0, OPTION_TEXT, AT(ssh.host), "HOST",
         .help = "Record there, through your own ssh, and write the recording here. Nothing is "
                 "installed on HOST"},
        {"archive", 0, OPTION_PATH, AT(ssh.archive), "FILE",
         .help = "The portable archive to copy to HOST, if that has another architecture"},
        /* Only for the dwell on the host. The last two stand for a file of --settings. */
        {"copied-to", 0, OPTION_TEXT, .offset = AT(record.copy)},
        {"count-calls", 0, OPTION_FLAG, .offset = AT(record.calls.enabled)},
        {"count-in", 0, OPTION_TEXT, .offset = AT(record.calls.in)},
        {0},
    },
};

/* `outcome` gets no path if the host's dwell failed before it recorded anything. */
static struct error *record_by_ssh(const struct record_command_settings *settings,
                                   struct record_outcome *outcome)
{
    const struct record_options *recorder = &settings->record.recorder;
    struct record_command_settings theirs = {.record = settings->record, .push = settings->push};
    theirs.record.copy = recorder->output ? recorder->output : DEFAULT_RECORDING;
    theirs.record.recorder.output = NULL;
    AUTO(strings_free) struct strings arguments = {0};
    options_write(command_find("record")->options, &theirs, &arguments);
    vector_push(&arguments, xstrdup("--"));
    for (char *const *word = recorder->command; *word; word++)
        vector_push(&arguments, xstrdup(*word));

    struct remote_options options = {
        .ssh = settings->ssh,
        .arguments = &arguments,
        .has_program = recorder->command[0],
        .output = theirs.record.copy,
        .report = recorder->report,
    };
    options.ssh.preloads_agent =
        settings->record.locks || settings->record.heap || settings->record.heap_interval;
    struct remote_outcome end;
    TRY(remote_record(&options, &end));
    outcome->status = end.status;
    outcome->path = end.has_output ? xstrdup(options.output) : NULL;
    return NULL;
}

static int run(struct record_command_settings *settings, char **operands, bool summarises)
{
    settings->record.recorder.command = operands;
    settings->record.recorder.report = settings->print.report;
    AUTO(saved_settings_free) struct saved_settings saved = {0};
    struct record_outcome outcome = {.status = STATUS_DWELL_FAILED};
    struct error *error = settings_apply(settings->saved, &saved, &settings->record);
    if (!error && settings->ssh.archive && !settings->ssh.host)
        error = error_new("--archive needs --ssh HOST");
    if (!error)
        error = settings->ssh.host ? record_by_ssh(settings, &outcome)
                                   : record_and_push(&settings->record, &settings->push, &outcome);
    AUTO_FREE char *path = outcome.path;
    if (error)
        return error_report(error, outcome.status);
    if (!path || settings->record.copy)
        return outcome.status;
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
        .options = {{&target_option_group, AT(record)},                                            \
                    {&sampling_option_group, AT(record)},                                          \
                    {&settings_option_group, AT(saved)},                                           \
                    {&push_option_group, AT(push)},                                                \
                    {&ssh_option_group, 0},                                                        \
                    {&print_option_group, AT(print)}},                                             \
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
