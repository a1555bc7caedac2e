#include "cli/completion/completion.h"

#include <string.h>

static int run(void *settings, char **operands)
{
    (void)settings;
    static const struct {
        const char *name;
        void (*print)(FILE *out);
    } shells[] = {
        {"bash", completion_print_bash},
        {"zsh", completion_print_zsh},
        {"fish", completion_print_fish},
    };
    for (size_t i = 0; i < LENGTH(shells); i++)
        if (operands[0] && !operands[1] && strcmp(operands[0], shells[i].name) == 0) {
            shells[i].print(stdout);
            return 0;
        }
    return error_report(error_new("name one shell: bash, zsh or fish"), STATUS_BAD_INPUT);
}

const struct command command_completion = {
    .name = "completion",
    .topic = TOPIC_MACHINE,
    .summary = "Print the script that completes dwell's commands in a shell",
    .usage = "bash|zsh|fish",
    .description = "Installing dwell installs these scripts. Without that:\n"
                   "\n"
                   "  source <(dwell completion bash)\n"
                   "  dwell completion zsh > \"${fpath[1]}/_dwell\"\n"
                   "  dwell completion fish | source",
    .run = run,
};
