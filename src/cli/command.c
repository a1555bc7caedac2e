#include "cli/command.h"

#include "base/system/install.h"
#include "cli/help.h"
#include "cli/report_file.h"

#include <errno.h>
#include <string.h>

#define ENTRY(name) extern const struct command command_##name;
#include "commands.inc"
#undef ENTRY

const struct command *const commands[] = {
#define ENTRY(name) &command_##name,
#include "commands.inc"
    NULL,
};

const struct command *command_find(const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (!strcmp((*command)->name, name))
            return *command;
    return NULL;
}

static bool is_help(const char *word)
{
    return !strcmp(word, "--help") || !strcmp(word, "-h");
}

/* Help is no option of any table, so it shows as the word at which parsing failed. */
static bool failed_at_help(const struct error *error)
{
    static const char prefix[] = "unknown option ";
    return !strncmp(error->message, prefix, sizeof prefix - 1) &&
           is_help(error->message + sizeof prefix - 1);
}

static int run_parsed(const struct command *command, void *settings, struct words *operands,
                      int failure)
{
    const char *emptied = NULL;
    struct error *error = command->takes_program || command->judges
                              ? report_file_begin(command, settings, operands, &emptied)
                              : NULL;
    if (error)
        return error_report(error, failure);
    int status = command_call(command, settings, (char **)operands->items);
    report_file_end(emptied);
    return status;
}

/* Parses the arguments after the command's name, and runs it. */
static int command_run(const struct command *command, char **arguments)
{
    int failure = command->passes_on_status ? STATUS_DWELL_FAILED : STATUS_BAD_INPUT;
    memory_set_failure_status(failure);
    AUTO_FREE void *settings = xcalloc(1, command->settings_size);
    AUTO(vector_free) struct words operands = {0};
    AUTO_ERROR struct error *error =
        options_parse(command->options, arguments, command->takes_program, settings, &operands);
    int status = 0;
    if (!error) {
        status = run_parsed(command, settings, &operands, failure);
    } else if (failed_at_help(error)) {
        help_print_command(stdout, command);
    } else {
        fprintf(stderr, "dwell: %s\nTry 'dwell %s --help'.\n", error->message, command->name);
        status = failure;
    }
    options_free(command->options, settings);
    if ((fflush(stdout) || ferror(stdout)) && !status)
        return error_report(error_errno("cannot write to standard output"), failure);
    return status;
}

static int print_help(const char *name)
{
    const struct command *command = name ? command_find(name) : NULL;
    if (name && !command)
        return error_report(error_new("there is no command '%s'; try 'dwell --help'", name),
                            STATUS_BAD_INPUT);
    if (command)
        help_print_command(stdout, command);
    else
        help_print_overview(stdout);
    return 0;
}

int cli_run(char **arguments)
{
    const char *first = arguments[0];
    if (!first) {
        help_print_overview(stderr);
        return STATUS_BAD_INPUT;
    }
    if (is_help(first) || !strcmp(first, "help"))
        return print_help(arguments[1]);
    if (!strcmp(first, "--version")) {
        printf("dwell %s\n", install_version());
        return 0;
    }
    if (first[0] == '-')
        return command_run(&record_and_summarise, arguments);
    const struct command *command = command_find(first);
    if (command)
        return command_run(command, arguments + 1);
    return error_report(
        error_new("there is no command '%s'. To profile that program, run: dwell -- %s", first,
                  first),
        STATUS_BAD_INPUT);
}
