#include "store/profile/commands.h"

#include "base/buffer.h"
#include "base/string_map.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "base/text/shell_words.h"

#include <ctype.h>
#include <strings.h>

enum {
    LONGEST_PART = 48
};

/* How much a word says of what a process works on. */
enum word_rank {
    WORD_NOISE,
    WORD_OPTION,
    WORD_PLAIN,
    WORD_FILE,
    WORD_SOURCE,
};

struct label_word {
    char *text;
    enum word_rank rank;
    bool is_in_phrase;
};

struct label_words VECTOR(struct label_word);

static void label_words_free(struct label_words *words)
{
    vector_for_each (word, words)
        free(word->text);
    vector_free(words);
}

static void list_arguments(const struct store *store, text_id arguments, struct strings *list)
{
    const char *text = text_at(store, arguments);
    for (size_t at = 0; arguments && at <= text_size(store, arguments); at += strlen(text + at) + 1)
        vector_push(list, xstrdup(text + at));
}

static bool is_source_suffix(const char *suffix)
{
    static const char *const suffixes[] = {"c",   "cc",  "cpp", "cxx", "c++", "cu", "m",  "f",
                                           "f90", "f95", "f03", "f08", "rs",  "go", "py", "sh",
                                           "js",  "mjs", "ts",  "rb",  "pl",  "jl", "jar"};
    for (size_t i = 0; i < LENGTH(suffixes); i++)
        if (!strcasecmp(suffix, suffixes[i]))
            return true;
    return false;
}

static enum word_rank rank_of(const char *word)
{
    const char *name = path_base(word), *dot = strrchr(name, '.');
    bool is_temporary = name != word && dot && !is_source_suffix(dot + 1) &&
                        ((text_starts_with(name, "cc") && strcspn(name, ".") == 8) ||
                         text_starts_with(name, "tmp."));
    if (!*name || strlen(name) > LONGEST_PART || is_temporary || strpbrk(word, "@\n"))
        return WORD_NOISE;
    if (*word == '-' || strchr(word, '='))
        return WORD_OPTION;
    if (!dot || dot == name || !isalpha((unsigned char)dot[1]) || strchr(word, ':'))
        return WORD_PLAIN;
    return is_source_suffix(dot + 1) ? WORD_SOURCE : WORD_FILE;
}

/* A shell's script, and the title that a server gives itself, are many words in one argument. */
static void list_words(const struct store *store, text_id arguments, struct label_words *words)
{
    AUTO(strings_free) struct strings list = {0};
    list_arguments(store, arguments, &list);
    bool is_shell = text_ends_with(text_at(store, arguments), "sh"), follows_c = false;
    for (size_t i = 0; i < list.count; i++) {
        bool is_phrase = !i || (is_shell && follows_c);
        follows_c = !strcmp(list.items[i], "-c");
        for (char *rest = list.items[i], *word; (word = strsep(&rest, is_phrase ? " \t\n" : ""));)
            if (word != list.items[0] && rank_of(word) != WORD_NOISE)
                vector_push(
                    words, (struct label_word){xstrdup(path_base(word)), rank_of(word), is_phrase});
    }
}

/* Of the processes of one name in one run: how many different commands there are, and how many of
 * those hold each word. */
struct namesake_counts {
    struct string_map commands, words, seen;
};

static void count_words(struct namesake_counts *counts, const struct store *store,
                        const struct process *process)
{
    struct string_key command = NUMBERS_KEY(process->run, process->name, process->arguments);
    if (string_map_insert(&counts->seen, command)->value++)
        return;
    string_map_insert(&counts->commands, NUMBERS_KEY(process->run, process->name))->value++;
    AUTO(label_words_free) struct label_words words = {0};
    AUTO(string_map_free) struct string_map own = {0};
    list_words(store, process->arguments, &words);
    vector_for_each (word, &words)
        if (!string_map_insert(&own, TEXT_KEY(word->text, 0))->value++)
            string_map_insert(&counts->words, TEXT_KEY(word->text, process->run, process->name))
                ->value++;
}

/* The rarest word among its namesakes. Without any, only the file that it works on says more. */
static text_id choose_label(const struct namesake_counts *counts, struct store *store,
                            const struct process *process)
{
    uint64_t commands =
        string_map_value(&counts->commands, NUMBERS_KEY(process->run, process->name));
    AUTO(label_words_free) struct label_words words = {0};
    list_words(store, process->arguments, &words);
    const struct label_word *best = NULL;
    uint64_t fewest = UINT64_MAX;
    vector_for_each (word, &words) {
        uint64_t holders =
            string_map_value(&counts->words, TEXT_KEY(word->text, process->run, process->name));
        if (holders == commands && (commands > 1 || word->rank < WORD_FILE || word->is_in_phrase))
            continue;
        if (!best || holders < fewest || (holders == fewest && word->rank > best->rank)) {
            best = word;
            fewest = holders;
        }
    }
    AUTO_FREE char *label =
        best ? xformat("%s %s", text_at(store, process->name), best->text) : NULL;
    return label ? text_intern(store, label) : 0;
}

void label_processes(struct store *store)
{
    struct namesake_counts counts = {0};
    AUTO_FREE uint32_t *processes = xcalloc(run_end(store), sizeof *processes);
    table_for_each (process, process, store) {
        processes[process->run]++;
        if (process->arguments)
            count_words(&counts, store, process);
    }
    for (process_id id = 1; id < process_end(store); id++) {
        const struct process *process = process_at(store, id);
        if (process->arguments && processes[process->run] > 1)
            process_edit(store, id)->label = choose_label(&counts, store, process);
    }
    string_map_free(&counts.commands);
    string_map_free(&counts.words);
    string_map_free(&counts.seen);
}

const char *process_label(const struct store *store, process_id process)
{
    const struct process *row = process_at(store, process);
    return text_at(store, row->label ? row->label : row->name);
}

char *process_command(const struct store *store, process_id process)
{
    AUTO(strings_free) struct strings list = {0};
    list_arguments(store, process_at(store, process)->arguments, &list);
    if (list.count < 2)
        return list.count ? xstrdup(list.items[0]) : NULL;
    vector_push(&list, NULL);
    return shell_words_join(list.items);
}

bool store_holds_arguments(const struct store *store)
{
    table_for_each (process, process, store)
        if (process->arguments)
            return true;
    return false;
}

char *command_program(const char *line)
{
    for (const char *start = line, *at = line;; start = at += strspn(at, " ")) {
        for (char quote = 0; *at && (quote || *at != ' '); at++)
            if (*at == '\\' && quote != '\'' && at[1])
                at++;
            else if (quote ? *at == quote : *at == '\'' || *at == '"')
                quote = quote ? '\0' : *at;
        if (start[strcspn(start, "=/' ")] != '=')
            return xstrndup(start, (size_t)(at - start));
    }
}

/* An attached run has a description in place of a command. Brackets in a command are quoted. */
static bool is_description(const char *command)
{
    return (strstr(command, " (process ") && text_ends_with(command, ")")) ||
           text_starts_with(command, "cgroup /") || !strcmp(command, "the whole machine");
}

/* A comparison labels each run with its line for the shell. */
static bool is_labelled_by_command(const struct store *store, const struct run *run)
{
    AUTO_FREE char *command =
        shell_words_join((char *[]){"/bin/sh", "-c", (char *)text_at(store, run->label), NULL});
    return (run->label && run->label == run->command) ||
           !strcmp(command, text_at(store, run->command));
}

void store_withhold_arguments(struct store *store)
{
    AUTO(map_free) struct map programs = {0}, variants = {0};
    for (run_id id = 1; id < run_end(store); id++) {
        struct run *run = run_edit(store, id);
        if (is_labelled_by_command(store, run)) {
            struct map_entry *variant = map_insert(&variants, run->label);
            variant->value = variant->value ? variant->value : variants.count;
            AUTO_FREE char *program = command_program(text_at(store, run->label));
            AUTO_FREE char *label = xformat("%s (%u)", program, (unsigned)variant->value);
            run->label = text_intern(store, label);
        }
        if (is_description(text_at(store, run->command)))
            continue;
        AUTO_FREE char *program = command_program(text_at(store, run->command));
        text_id short_command = text_intern(store, program);
        map_insert(&programs, run->command)->value = short_command;
        run->command = short_command;
    }
    /* Some formats name the process and its thread by the whole command. */
    for (process_id id = 1; id < process_end(store); id++) {
        struct process *process = process_edit(store, id);
        process->arguments = process->label = 0;
        if (map_find(&programs, process->name))
            process->name = (text_id)map_value(&programs, process->name);
    }
    for (thread_id id = 1; id < thread_end(store); id++)
        if (map_find(&programs, thread_at(store, id)->name))
            thread_edit(store, id)->name =
                (text_id)map_value(&programs, thread_at(store, id)->name);
}
