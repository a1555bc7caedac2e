#include "cli/help.h"

#include "base/buffer.h"
#include "base/text/lines.h"

enum {
    HELP_WIDTH = 80,
    OPTION_COLUMN = 28
};

const struct option_spec help_option = {"help", 'h', OPTION_FLAG, .help = "Describe this command"};

struct option_list command_options(const struct command *command)
{
    struct option_list list = {0};
    for (const struct option_use *use = command->options; use->group; use++)
        for (const struct option_spec *option = use->group->options; option->name; option++)
            if (option->help)
                vector_push(&list, option);
    vector_push(&list, &help_option);
    return list;
}

const char *option_value_name(const struct option_spec *option)
{
    return option->value ? option->value : "VALUE";
}

const char *command_topic_title(enum command_topic topic)
{
    static const char *const titles[TOPIC_COUNT] = {
        [TOPIC_MEASURE] = "Measure",      [TOPIC_READ] = "Read",
        [TOPIC_COMPARE] = "Compare",      [TOPIC_SHARE] = "Convert and share",
        [TOPIC_MACHINE] = "This machine",
    };
    return titles[topic];
}

/* The cursor stands at `indent` already. */
static void print_wrapped(FILE *out, const char *text, int indent)
{
    for (int column = indent; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > HELP_WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    fputc('\n', out);
}

static void print_option(FILE *out, const struct option_spec *option)
{
    int width = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
    width += fprintf(out, "--%s", option->name);
    if (option->type != OPTION_FLAG)
        width += fprintf(out, " %s", option_value_name(option));
    if (width + 2 > OPTION_COLUMN)
        width = fprintf(out, "\n") - 1;
    fprintf(out, "%*s", OPTION_COLUMN - width, "");

    AUTO(buffer_free) struct buffer text = {0};
    buffer_append_text(&text, option->help);
    for (size_t i = 0; option->choice && option->choice(i); i++)
        buffer_printf(&text, "%s%s%s", i ? ", " : " [", option->choice(i),
                      option->choice(i + 1) ? "" : "]");
    print_wrapped(out, buffer_text(&text), OPTION_COLUMN);
}

void help_print_command(FILE *out, const struct command *command)
{
    AUTO(lines_free) struct lines forms = lines_over(command->usage, strlen(command->usage));
    const char *form = lines_next(&forms);
    fprintf(out, "Usage: dwell %s %s\n", command->name, form ? form : "");
    while ((form = lines_next(&forms)))
        fprintf(out, "       dwell %s %s\n", command->name, form);
    fputc('\n', out);

    const char *description = command->description ? command->description : command->summary;
    AUTO(lines_free) struct lines paragraphs = lines_over(description, strlen(description));
    for (const char *line; (line = lines_next(&paragraphs));)
        if (line[0] == ' ')
            fprintf(out, "%s\n", line);
        else
            print_wrapped(out, line, 0);

    for (const struct option_use *use = command->options; use->group; use++) {
        if (use->group->title)
            fprintf(out, "\n%s:\n", use->group->title);
        for (const struct option_spec *option = use->group->options; option->name; option++)
            if (option->help)
                print_option(out, option);
    }
}

void help_print_overview(FILE *out)
{
    fputs("dwell says where a native program's time goes, why, and how sure that is.\n\n"
          "Usage: dwell [record options] -- PROGRAM [ARGUMENT...]   record, then summarise\n"
          "       dwell COMMAND [OPTION...]\n",
          out);
    for (enum command_topic topic = 0; topic < TOPIC_COUNT; topic++) {
        fprintf(out, "\n%s:\n", command_topic_title(topic));
        for (const struct command *const *command = commands; *command; command++)
            if ((*command)->topic == topic && (*command)->summary)
                fprintf(out, "  %-11s %s\n", (*command)->name, (*command)->summary);
    }
    fputs("\n'dwell COMMAND --help' describes a command; 'dwell --version' gives the version.\n",
          out);
}
