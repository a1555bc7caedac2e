#include "cli/shell/line.h"

#include "base/system/file.h"
#include "base/text/lines.h"

#include <unistd.h>

#define BLANKS " \t\r\n\v\f"
#define QUOTABLE " \t'\"#<>\\"

enum {
    LARGEST_SCRIPT = 16 << 20
};

static struct error *take_word(const char **text, char **word)
{
    AUTO(buffer_free) struct buffer taken = {0};
    const char *at = *text;
    char quote = 0;
    for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else if (*at == '\\' && quote != '\'' && at[1] && strchr(quote ? "\"\\" : QUOTABLE, at[1]))
            buffer_append_byte(&taken, (uint8_t) * ++at);
        else
            buffer_append_byte(&taken, (uint8_t)*at);
    }
    if (quote)
        return error_new("a %c is not closed", quote);
    *text = at;
    *word = buffer_take_text(&taken);
    return NULL;
}

static struct error *take_redirection(const char **text, struct shell_line *line)
{
    char sign = *(*text)++;
    char **file = sign == '<' ? &line->input : &line->output;
    if (*file)
        return error_new("there is more than one %c", sign);
    if (sign == '>' && **text == '>') {
        line->appends = true;
        ++*text;
    }
    *text += strspn(*text, BLANKS);
    if (strchr("<>#", **text))
        return error_new("%c needs a file after it", sign);
    return take_word(text, file);
}

static bool is_for_real_shell(const char *text)
{
    size_t length = strcspn(text, BLANKS);
    return strspn(text, "|&;") == length || text_starts_with(text, "2>");
}

struct error *shell_line_parse(const char *text, struct shell_line *line)
{
    while (*(text += strspn(text, BLANKS)) && *text != '#') {
        char *word = NULL;
        if (is_for_real_shell(text))
            return error_new("there is no '%.*s' here. Quote it, or use: run sh -c '...'",
                             (int)strcspn(text, BLANKS), text);
        TRY(*text == '<' || *text == '>' ? take_redirection(&text, line) : take_word(&text, &word));
        if (word)
            vector_push(&line->words, word);
    }
    vector_push(&line->words, NULL);
    line->words.count--;
    return !line->words.count && (line->input || line->output)
               ? error_new("a command must come before the < or >")
               : NULL;
}

void shell_line_free(struct shell_line *line)
{
    strings_free(&line->words);
    free(line->input);
    free(line->output);
    *line = (struct shell_line){0};
}

void shell_quote(struct buffer *text, const char *word)
{
    if (*word && !strpbrk(word, BLANKS "'\"\\") && !strchr("#<>", *word) &&
        !is_for_real_shell(word)) {
        buffer_append_text(text, word);
        return;
    }
    buffer_append_byte(text, '"');
    for (; *word; word++) {
        if (*word == '"' || *word == '\\')
            buffer_append_byte(text, '\\');
        buffer_append_byte(text, (uint8_t)*word);
    }
    buffer_append_byte(text, '"');
}

/* All of it is read first, so that a program that the script runs cannot eat the rest. */
struct error *shell_read_script(const char *path, shell_line_taker *obey, void *context,
                                const bool *done)
{
    AUTO(buffer_free) struct buffer script = {0};
    bool is_input = strcmp(path, "-") == 0;
    const char *name = is_input ? "standard input" : path;
    TRY(is_input ? file_read_descriptor(STDIN_FILENO, LARGEST_SCRIPT, &script)
                 : file_read(path, LARGEST_SCRIPT, &script));
    if (strlen(buffer_text(&script)) != script.size)
        return error_new("%s is not a text file in UTF-8", name);
    AUTO(lines_free) struct lines lines = lines_over(script.data, script.size);
    for (const char *text; !(done && *done) && (text = lines_next(&lines));) {
        AUTO(shell_line_free) struct shell_line line = {0};
        struct error *error = shell_line_parse(text, &line);
        if (!error && line.words.count)
            error = obey(context, &line);
        TRY(error_wrap(error, "%s, line %zu", name, lines.number));
    }
    return NULL;
}
