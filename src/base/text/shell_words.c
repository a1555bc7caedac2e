#include "base/text/shell_words.h"

#include "base/buffer.h"

#include <string.h>

char *shell_words_join(char *const *command)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    struct buffer text = {0};
    for (char *const *word = command; *word; word++) {
        const char *quote = **word && !(*word)[strspn(*word, plain)] ? "" : "'";
        buffer_printf(&text, "%s%s", word == command ? "" : " ", quote);
        for (const char *at = *word; *at; at++)
            if (*at == '\'')
                buffer_append_text(&text, "'\\''");
            else
                buffer_append_byte(&text, (uint8_t)*at);
        buffer_append_text(&text, quote);
    }
    return buffer_take_text(&text);
}

bool shell_words_split_plain(const char *line, struct strings *command)
{
    AUTO_FREE char *copy = xstrdup(line);
    for (char *rest = copy; rest;)
        vector_push(command, xstrdup(strsep(&rest, " ")));
    vector_push(command, NULL);
    AUTO_FREE char *joined = shell_words_join(command->items);
    if (!strcmp(joined, line) && !strchr(command->items[0], '='))
        return true;
    strings_free(command);
    return false;
}
