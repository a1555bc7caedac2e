/* Writes the man pages when dwell is built. It has no summary, so help does not list it. */
#include "cli/manual.h"
#include "cli/command.h"
#include "table/output.h"

static struct error *write_page(const char *folder, const char *date, const struct command *command)
{
    AUTO_FREE char *path =
        xformat("%s/dwell%s%s.1", folder, command ? "-" : "", command ? command->name : "");
    AUTO(output_close) struct output output = {0};
    TRY(output_open(&output, path, stdout));
    if (command)
        manual_print_command(output.stream, date, command);
    else
        manual_print_overview(output.stream, date);
    return output_finish(&output);
}

static struct error *write_pages(void *settings, char **operands)
{
    (void)settings;
    if (!operands[0] || !operands[1] || operands[2])
        return error_new("usage: dwell manual FOLDER YYYY-MM-DD");
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary)
            TRY(write_page(operands[0], operands[1], *command));
    return write_page(operands[0], operands[1], NULL);
}

const struct command command_manual = {
    .name = "manual",
    .usage = "FOLDER YYYY-MM-DD",
    .description = "Writes dwell's man pages into a folder.",
    .perform = write_pages,
};
