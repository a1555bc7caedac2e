#include "cli/shell/shell.h"

#include "cli/command.h"

#include <signal.h>
#include <unistd.h>

struct shell_command_settings {
    const char *script;
    struct shell shell;
};

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"script", 'x', OPTION_PATH, offsetof(struct shell_command_settings, script), "SCRIPT",
         .help = "Run the commands in this file, and stop at the first error"},
        {0},
    },
};

static struct error *work(void *parsed, char **paths)
{
    struct shell_command_settings *settings = parsed;
    AUTO(shell_free) struct shell shell = settings->shell;
    signal(SIGCHLD, SIG_DFL);
    if (*paths)
        TRY(shell_load(&shell, paths));
    if (!settings->script && isatty(STDIN_FILENO))
        return shell_prompt(&shell);
    return shell_read_script(settings->script ? settings->script : "-", shell_obey, &shell,
                             &shell.is_done);
}

const struct command command_shell = {
    .name = "shell",
    .topic = TOPIC_READ,
    .summary = "Measure and read profiles at a prompt, or from a script",
    .usage = "[-x SCRIPT] [OPTION...] [FILE...]",
    .description = "Loads the files, and takes commands from the terminal, from SCRIPT, or from a "
                   "pipe. Its command 'help' lists them.\n"
                   "\n"
                   "  select loop in solve\n"
                   "  collect cpu wall_clock\n"
                   "  run ./simulate 100\n"
                   "  analyze > loops.txt",
    .options = {{&own_options, 0},
                {&query_option_group, offsetof(struct shell_command_settings, shell.reading.query)},
                {&import_option_group,
                 offsetof(struct shell_command_settings, shell.reading.import)},
                {&print_option_group, offsetof(struct shell_command_settings, shell.print)}},
    .settings_size = sizeof(struct shell_command_settings),
    .perform = work,
};
