#include "cli/completion/completion.h"

static const char driver[] = "if [[ $words[2] == -* ]]; then\n"
                             "    _dwell_record\n"
                             "elif ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
                             "    _describe command subcommands\n"
                             "elif (($+functions[_dwell_$words[2]])); then\n"
                             "    shift words\n"
                             "    ((CURRENT--))\n"
                             "    _dwell_$words[1]\n"
                             "fi\n";

static void print_option(FILE *out, const struct option_spec *option)
{
    bool has_value = option->type != OPTION_FLAG;
    fputs(option->type == OPTION_LIST ? " \\\n        '*'" : " \\\n        ", out);
    if (option->letter)
        fprintf(out, "{-%c%s,--%s%s}", option->letter, has_value ? "+" : "", option->name,
                has_value ? "=" : "");
    else
        fprintf(out, "--%s%s", option->name, has_value ? "=" : "");
    fputs("\\[", out);
    completion_print_quoted(out, option->help, "[]\\");
    fputs("\\]", out);
    if (!has_value)
        return;
    AUTO_FREE char *values = completion_values(option);
    fputc(':', out);
    completion_print_quoted(out, option_value_name(option), ":");
    if (*values)
        fprintf(out, "':(%s)'", values);
    else
        fputs(option->type == OPTION_PATH ? ":_files" : "': '", out);
}

static void print_command(FILE *out, const struct command *command)
{
    fprintf(out, "_dwell_%s() {\n    _arguments -S%s :", command->name,
            command->takes_program ? " -A '-*'" : "");
    AUTO(vector_free) struct option_list options = command_options(command);
    vector_for_each (option, &options)
        print_option(out, *option);
    AUTO_FREE char *operands = completion_operands(command);
    if (command->takes_program)
        fputs(" \\\n        '(-)1:program:_command_names -e' '*:argument:_files'\n}\n\n", out);
    else if (*operands)
        fprintf(out, " \\\n        '1:operand:(%s)' '*: : '\n}\n\n", operands);
    else
        fputs(" \\\n        '*:file:_files'\n}\n\n", out);
}

void completion_print_zsh(FILE *out)
{
    fputs("#compdef dwell\n# Written by: dwell completion zsh\n\n", out);
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary)
            print_command(out, *command);
    fputs("local -a subcommands=(\n", out);
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary) {
            fprintf(out, "    %s:", (*command)->name);
            completion_print_quoted(out, (*command)->summary, "");
            fputc('\n', out);
        }
    fprintf(out, ")\n\n%s", driver);
}
