#include "cli/completion/completion.h"

static const char preamble[] =
    "# Written by: dwell completion fish\n"
    "function __dwell_in\n"
    "    set -l words (commandline -opc) (commandline -ct)\n"
    "    string match -q -- '-*' $words[2]; and set words $words[1] record $words[2..]\n"
    "    test (count $words) -gt 2; and test $words[2] = $argv[1]\n"
    "    and not contains -- -- $words[..-2]\n"
    "end\n"
    "\n"
    "function __dwell_at\n"
    "    test (count (commandline -opc)) -eq $argv[1]\n"
    "end\n"
    "\n"
    "function __dwell_program\n"
    "    set -l words (commandline -opc)\n"
    "    set -l end (contains -i -- -- $words); or return\n"
    "    set -e words[1..$end]\n"
    "    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))\n"
    "end\n"
    "\n"
    "complete -c dwell -n 'contains -- -- (commandline -opc)' -a '(__dwell_program)'\n";

static void print_option(FILE *out, const struct command *command, const struct option_spec *option)
{
    AUTO_FREE char *values = completion_values(option);
    fprintf(out, "complete -c dwell -n '__dwell_in %s' -l %s", command->name, option->name);
    if (option->letter)
        fprintf(out, " -s %c", option->letter);
    if (option->type != OPTION_FLAG)
        fputs(option->type == OPTION_PATH ? " -r -F" : " -x", out);
    if (*values)
        fprintf(out, " -a '%s'", values);
    fputs(" -d ", out);
    completion_print_quoted(out, option->help, "\\");
    fputc('\n', out);
}

static void print_command(FILE *out, const struct command *command)
{
    fprintf(out, "\ncomplete -c dwell -n '__dwell_at 1; or __dwell_in help' -f -a %s -d ",
            command->name);
    completion_print_quoted(out, command->summary, "\\");
    fputc('\n', out);
    AUTO_FREE char *operands = completion_operands(command);
    if (*operands)
        fprintf(out, "complete -c dwell -n '__dwell_in %s; and __dwell_at 2' -f -a '%s'\n",
                command->name, operands);
    AUTO(vector_free) struct option_list options = command_options(command);
    vector_for_each (option, &options)
        print_option(out, command, *option);
}

void completion_print_fish(FILE *out)
{
    fputs(preamble, out);
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary)
            print_command(out, *command);
}
