#include "cli/completion/completion.h"

/* _dwell_describe gives each option a kind: "flag", "file", or the list of its values. Bash splits
 * --view=tree into three words. */
static const char driver[] =
    "_dwell() {\n"
    "    local current=$2 command=${COMP_WORDS[1]} index=2 operands= takes_program= option= "
    "ended=\n"
    "    local -A kinds=()\n"
    "    COMPREPLY=()\n"
    "    if ((COMP_CWORD == 1)) && [[ $current != -* ]]; then\n"
    "        mapfile -t COMPREPLY < <(compgen -W \"$_dwell_commands help\" -- \"$current\")\n"
    "        return\n"
    "    fi\n"
    "    [[ $command == -* ]] && command=record index=1\n"
    "    _dwell_describe \"$command\"\n"
    "    for (( ; index < COMP_CWORD; index++)); do\n"
    "        local word=${COMP_WORDS[index]}\n"
    "        if [[ $word == [=:] || ${COMP_WORDS[index - 1]} == : ]]; then\n"
    "            continue\n"
    "        elif [[ $option ]]; then\n"
    "            option=\n"
    "        elif [[ $word == -- && ! $ended ]]; then\n"
    "            ended=1\n"
    "        elif [[ $word == -* && ! $ended ]]; then\n"
    "            [[ ${kinds[$word]-flag} != flag ]] && option=$word\n"
    "        elif [[ $takes_program ]]; then\n"
    "            takes_program= ended=1\n"
    "        else\n"
    "            operands=\n"
    "        fi\n"
    "    done\n"
    "    local how=(-f)\n"
    "    if [[ $option ]]; then\n"
    "        [[ ${kinds[$option]} != file ]] && how=(-W \"${kinds[$option]}\")\n"
    "    elif [[ $current == -* && ! $ended ]]; then\n"
    "        how=(-W \"${!kinds[*]}\")\n"
    "    elif [[ $takes_program ]]; then\n"
    "        how=(-c)\n"
    "    elif [[ $operands ]]; then\n"
    "        how=(-W \"$operands\")\n"
    "    fi\n"
    "    [[ ${how[0]} != -W ]] && compopt -o filenames 2>/dev/null\n"
    "    mapfile -t COMPREPLY < <(compgen \"${how[@]}\" -- \"$current\")\n"
    "}\n"
    "\n"
    "complete -F _dwell dwell\n";

static void print_command(FILE *out, const struct command *command)
{
    AUTO_FREE char *operands = completion_operands(command);
    fprintf(out, "    %s)\n        operands='%s' takes_program=%s\n        kinds=(\n",
            command->name, operands, command->takes_program ? "1" : "");
    AUTO(vector_free) struct option_list options = command_options(command);
    vector_for_each (listed, &options) {
        const struct option_spec *option = *listed;
        AUTO_FREE char *values = completion_values(option);
        const char *kind = option->type == OPTION_FLAG   ? "flag"
                           : option->type == OPTION_PATH ? "file"
                                                         : values;
        fprintf(out, "            [--%s]='%s'", option->name, kind);
        if (option->letter)
            fprintf(out, " [-%c]='%s'", option->letter, kind);
        fputc('\n', out);
    }
    fputs("        ) ;;\n", out);
}

void completion_print_bash(FILE *out)
{
    AUTO_FREE char *names = completion_commands();
    fprintf(out,
            "# Written by: dwell completion bash\n_dwell_commands='%s'\n\n"
            "_dwell_describe() {\n    case $1 in\n    help) operands=$_dwell_commands ;;\n",
            names);
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary)
            print_command(out, *command);
    fprintf(out, "    esac\n}\n\n%s", driver);
}
