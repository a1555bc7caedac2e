#include "cli/help.h"
#include "cli/shell/setting.h"
#include "cli/shell/shell.h"
#include "report/views.h"
#include "table/print/terminal.h"
#include "table/view.h"

static void print_entry(const char *name, const char *help, size_t length)
{
    struct terminal terminal = terminal_of(stdout, NULL);
    AUTO_FREE char *prefix = xformat("  %-12s ", name);
    AUTO_FREE char *text = xstrndup(help, length);
    terminal_paragraph(&terminal, STYLE_PLAIN, prefix, text);
}

static void print_options(const struct option_group *group)
{
    for (const struct option_spec *option = group->options; option->name; option++)
        if (option->help)
            print_entry(option->name, option->help, strlen(option->help));
}

static void print_overview(void)
{
    puts("Commands. '> FILE' after any of them writes its output there; '>> FILE' adds to it.");
    for (const struct verb *verb = verbs; verb->name; verb++) {
        const char *first_end = strstr(verb->help, ". ");
        print_entry(verb->name, verb->help,
                    first_end ? (size_t)(first_end - verb->help) : strlen(verb->help) - 1);
    }
    puts("\nViews of the loaded profile:");
    for (const struct view *const *view = views; *view; view++)
        print_entry((*view)->name, (*view)->summary, strlen((*view)->summary));
    puts("\nFilters, which last until they are given without a value (for run, say 'set run'):");
    print_options(&query_option_group);
    puts("\ndwell's commands, such as annotate and explain, work on the loaded profile too.\n"
         "'help NAME' explains any of these.");
}

static void explain(const char *name, const char *usage, const char *help)
{
    struct terminal terminal = terminal_of(stdout, NULL);
    printf("%s%s%s\n", name, *usage ? " " : "", usage);
    terminal_paragraph(&terminal, STYLE_PLAIN, "  ", help);
}

static bool explain_own(const char *name)
{
    for (const struct verb *verb = verbs; verb->name; verb++)
        if (!strcmp(verb->name, strcmp(name, "exit") == 0 ? "quit" : name)) {
            explain(verb->name, verb->usage, verb->help);
            return true;
        }
    for (const struct view *const *view = views; *view; view++)
        if (!strcmp((*view)->name, name)) {
            explain(name, "[OPTION...]", (*view)->summary);
            puts("  It takes the options of `dwell report`, such as --limit 5.");
            return true;
        }
    const struct option_spec *filter = option_find(&query_option_group, name);
    AUTO_FREE char *usage = xformat("[%s]", filter && filter->value ? filter->value : "on|off");
    if (filter)
        explain(name, usage, filter->help);
    return filter;
}

struct error *shell_help(struct shell *shell __attribute__((unused)), char **words)
{
    if (!*words)
        print_overview();
    for (; *words; words++) {
        const struct command *command = command_find(*words);
        if (!explain_own(*words)) {
            if (!command)
                return error_new("there is no command '%s'; 'help' lists them", *words);
            help_print_command(stdout, command);
        }
        for (const struct option_use *use = shell_settings; use->group && !strcmp(*words, "set");
             use++) {
            printf("\n%s:\n", use->group->title);
            print_options(use->group);
        }
    }
    return NULL;
}
