#include "cli/completion/completion.h"

#include "base/buffer.h"

#include <string.h>

char *completion_commands(void)
{
    struct buffer words = {0};
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary)
            buffer_printf(&words, "%s%s", words.size ? " " : "", (*command)->name);
    return buffer_take_text(&words);
}

char *completion_values(const struct option_spec *option)
{
    struct buffer words = {0};
    for (size_t i = 0; option->choice && option->choice(i); i++)
        buffer_printf(&words, "%s%s", i ? " " : "", option->choice(i));
    return buffer_take_text(&words);
}

char *completion_operands(const struct command *command)
{
    char *words = xstrndup(command->usage, strspn(command->usage, "abcdefghijklmnopqrstuvwxyz|"));
    for (char *bar; (bar = strchr(words, '|'));)
        *bar = ' ';
    return words;
}

void completion_print_quoted(FILE *out, const char *text, const char *escaped)
{
    fputc('\'', out);
    for (; *text; text++)
        if (*text == '\'')
            fputs("'\\''", out);
        else
            fprintf(out, "%s%c", strchr(escaped, *text) ? "\\" : "", *text);
    fputc('\'', out);
}
