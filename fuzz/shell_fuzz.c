/* Lines of the shell: each is completed, and obeyed unless it would run a program or touch a file.
 * Whatever plan they make must come back the same from its settings file. */
#include "base/text/lines.h"
#include "cli/command.h"
#include "cli/shell/settings_file.h"
#include "cli/shell/shell.h"
#include "fuzz.h"
#include "import/importer.h"

static const char stacks[] = "main;solve;dot_[i] 700\nmain;read(char*, int) 200\n[truncated];f 1\n";

static void must(struct error *error)
{
    if (error) {
        error_report(error, 0);
        abort();
    }
}

static bool has_side_effects(const struct shell_line *line)
{
    static const char *const verbs_with_effects[] = {"run", "load", "save", "source"};
    const char *name = line->words.items[0];
    for (size_t i = 0; i < LENGTH(verbs_with_effects); i++)
        if (!strcmp(name, verbs_with_effects[i]))
            return true;
    vector_for_each (word, &line->words)
        if (text_starts_with(*word, "--r") || !strcmp(*word, "report"))
            return true;
    return line->input || line->output || command_find(name);
}

static void try_line(struct shell *shell, const char *text)
{
    AUTO(strings_free) struct strings choices = {0};
    size_t start;
    shell_complete(shell, text, &start, &choices);
    AUTO(shell_line_free) struct shell_line line = {0};
    AUTO_ERROR struct error *error = shell_line_parse(text, &line);
    if (!error && line.words.count && !has_side_effects(&line))
        error_free(shell_obey(shell, &line));
}

static void check_round_trip(const struct plan *plan)
{
    AUTO(buffer_free) struct buffer first = {0}, second = {0};
    AUTO(plan_free) struct plan again = {0};
    settings_write(plan, &first);
    AUTO(lines_free) struct lines lines = lines_over(first.data, first.size);
    for (const char *text; (text = lines_next(&lines));) {
        AUTO(shell_line_free) struct shell_line line = {0};
        must(shell_line_parse(text, &line));
        must(settings_obey(&again, &line));
    }
    settings_write(&again, &second);
    if (strcmp(buffer_text(&first), buffer_text(&second)) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    if (!nowhere)
        nowhere = freopen("/dev/null", "w", stdout);
    AUTO(shell_free) struct shell shell = {0};
    struct store *store = store_new();
    must(import_into(&(struct import_input){"stacks", (const uint8_t *)stacks, strlen(stacks),
                                            &shell.reading.import},
                     store));
    must(profile_adopt(&shell.profile, store));

    AUTO(lines_free) struct lines lines = lines_over(data, size);
    for (const char *text; (text = lines_next(&lines));)
        try_line(&shell, text);
    check_round_trip(&shell.plan);
    return 0;
}
