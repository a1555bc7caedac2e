#include "cli/manual.h"

#include "base/system/install.h"
#include "base/text/lines.h"
#include "cli/help.h"

#include <ctype.h>

/* What roff would take for a request, or would set as a sign that cannot be typed. */
static void print_text(FILE *out, const char *text)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['`'] = "\\(ga",
        ['"'] = "\\(dq", ['^'] = "\\(ha", ['~'] = "\\(ti",
    };
    fputs(*text == '.' ? "\\&" : "", out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < LENGTH(escapes) && escapes[*at])
            fputs(escapes[*at], out);
        else
            fputc(*at, out);
}

static void print_line(FILE *out, const char *before, const char *text)
{
    fputs(before, out);
    print_text(out, text);
    fputc('\n', out);
}

static void print_head(FILE *out, const char *date, const char *name, const char *summary)
{
    fputs(".TH ", out);
    for (const char *at = name; *at; at++)
        fputc(toupper((unsigned char)*at), out);
    fprintf(out, " 1 %s \"dwell %s\" \"dwell Manual\"\n.nr HY 0\n.nh\n.ad l\n.SH NAME\n", date,
            install_version());
    print_text(out, name);
    print_line(out, " \\- ", summary);
}

/* As in help, a line that begins with a space is set as it is. */
static void print_paragraphs(FILE *out, const char *text)
{
    AUTO(lines_free) struct lines lines = lines_over(text, strlen(text));
    bool is_example = false, needs_gap = false;
    for (const char *line; (line = lines_next(&lines));) {
        if (is_example && line[0] != ' ')
            fputs(".EE\n", out);
        needs_gap |= is_example && line[0] != ' ';
        if (needs_gap && *line)
            fputs(".PP\n", out);
        if (!is_example && line[0] == ' ')
            fputs(".EX\n", out);
        is_example = line[0] == ' ';
        needs_gap = !is_example;
        if (*line)
            print_line(out, "", line);
    }
    fputs(is_example ? ".EE\n" : "", out);
}

static void print_option(FILE *out, const struct option_spec *option)
{
    fputs(".TP\n", out);
    if (option->letter)
        fprintf(out, "\\fB\\-%c\\fR, ", option->letter);
    fputs("\\fB\\-\\-", out);
    print_text(out, option->name);
    if (option->type != OPTION_FLAG) {
        fputs("\\fR \\fI", out);
        print_text(out, option_value_name(option));
    }
    fputs("\\fR\n", out);
    print_text(out, option->help);
    fputs(text_ends_with(option->help, ".") ? "\n" : ".\n", out);
    for (size_t i = 0; option->choice && option->choice(i); i++) {
        fputs(i ? "\\fB" : "One of \\fB", out);
        print_text(out, option->choice(i));
        fputs(option->choice(i + 1) ? "\\fR,\n" : "\\fR.\n", out);
    }
}

static void print_options(FILE *out, const struct command *command)
{
    fputs(".SH OPTIONS\n", out);
    print_option(out, &help_option);
    for (const struct option_use *use = command->options; use->group; use++) {
        if (use->group->title && strcmp(use->group->title, "Options") != 0)
            print_line(out, ".SS ", use->group->title);
        for (const struct option_spec *option = use->group->options; option->name; option++)
            if (option->help)
                print_option(out, option);
    }
}

static const char program_status[] =
    "The program's own, or 128+N when signal N ended it. 125 when dwell failed, 126 when the "
    "program could not be run, and 127 when it was not found.";
static const char own_status[] = "0 on success, 1 when --fail-above finds a regression, and 2 for "
                                 "bad usage, bad input or a failed run.";

static bool has_option(const struct command *command, const char *name)
{
    AUTO(vector_free) struct option_list options = command_options(command);
    vector_for_each (option, &options)
        if (strcmp((*option)->name, name) == 0)
            return true;
    return false;
}

void manual_print_command(FILE *out, const char *date, const struct command *command)
{
    AUTO_FREE char *name = xformat("dwell-%s", command->name);
    print_head(out, date, name, command->summary);
    fputs(".SH SYNOPSIS\n", out);
    AUTO(lines_free) struct lines forms = lines_over(command->usage, strlen(command->usage));
    for (const char *form; (form = lines_next(&forms));) {
        fprintf(out, "%s.B dwell %s\n", forms.number > 1 ? ".br\n" : "", command->name);
        print_line(out, "", form);
    }
    fputs(".SH DESCRIPTION\n", out);
    print_paragraphs(out, command->description ? command->description : command->summary);
    print_options(out, command);
    print_line(out, ".SH EXIT STATUS\n",
               command->passes_on_status           ? program_status
               : has_option(command, "fail-above") ? own_status
                                                   : "0 on success, and 2 on failure.");
    fputs(".SH SEE ALSO\n.BR dwell (1)\n", out);
}

static void print_commands(FILE *out)
{
    fputs(".SH COMMANDS\n", out);
    for (enum command_topic topic = 0; topic < TOPIC_COUNT; topic++) {
        print_line(out, ".SS ", command_topic_title(topic));
        for (const struct command *const *command = commands; *command; command++)
            if ((*command)->topic == topic && (*command)->summary) {
                fprintf(out, ".TP\n.BR dwell\\-%s (1)\n", (*command)->name);
                print_line(out, "", (*command)->summary);
            }
    }
}

void manual_print_overview(FILE *out, const char *date)
{
    print_head(out, date, "dwell",
               "say where a native program's time goes, why, and how sure that is");
    print_line(out, ".SH SYNOPSIS\n.B dwell\n", "[OPTION...] -- PROGRAM [ARGUMENT...]");
    print_line(out, ".br\n.B dwell\n", "COMMAND [OPTION...]");
    fputs(".SH DESCRIPTION\n", out);
    print_paragraphs(out, "dwell profiles unmodified native programs, without root, a rebuild or "
                          "hardware counters. Without a command, it records PROGRAM with the "
                          "options of dwell-record(1), and then prints a summary. The other "
                          "commands read that recording, profile.dwell, unless they are given "
                          "another file.\n"
                          "  dwell -- ./app input.txt\n"
                          "  dwell explain\n"
                          "  dwell view\n"
                          "'dwell --version' prints the version. The full manual is in "
                          "share/doc/dwell/docs, under the prefix that dwell is installed in.");
    print_commands(out);
    print_line(out, ".SH EXIT STATUS\n.TP\nCommands that run one program\n", program_status);
    print_line(out, ".TP\nAll others\n", own_status);
    fputs(".SH SEE ALSO\n.BR perf_event_open (2),\n.BR ptrace (2)\n", out);
}
