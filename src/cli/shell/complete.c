#include "base/text/lines.h"
#include "cli/command.h"
#include "cli/shell/setting.h"
#include "cli/shell/shell.h"
#include "query/heap/metrics.h"
#include "report/views.h"
#include "table/view.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

struct completion {
    const struct shell *shell;
    const char *typed;
    struct strings *choices;
};

static void offer(struct completion *completion, const char *word)
{
    if (text_starts_with(word, completion->typed))
        vector_push(completion->choices, xstrdup(word));
}

static void offer_each(struct completion *completion, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        offer(completion, words[i]);
}

static void offer_options(struct completion *completion, const struct option_group *group,
                          const char *dashes)
{
    for (const struct option_spec *option = group->options; option->name; option++) {
        AUTO_FREE char *word = xformat("%s%s", dashes, option->name);
        if (option->help)
            offer(completion, word);
    }
}

static void offer_commands(struct completion *completion)
{
    for (const struct verb *verb = verbs; verb->name; verb++)
        offer(completion, verb->name);
    for (size_t i = 0; view_name(i); i++)
        offer(completion, view_name(i));
    offer_options(completion, &query_option_group, "");
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->summary && strcmp((*command)->name, "shell") != 0)
            offer(completion, (*command)->name);
}

/* A name from someone else's profile must not reach the terminal as control codes. */
static bool is_printable(const char *name)
{
    while ((unsigned char)*name >= ' ' && *name != '\x7f')
        name++;
    return !*name;
}

static void offer_functions(struct completion *completion)
{
    const struct store *store = completion->shell->profile.store;
    for (function_id id = 1; store && id < function_end(store); id++)
        if (function_at(store, id)->kind != FUNCTION_MARKER &&
            is_printable(function_name(store, id)))
            offer(completion, function_name(store, id));
}

static void offer_metrics(struct completion *completion)
{
    const struct store *store = completion->shell->profile.store;
    offer_each(completion,
               (const char *[]){METRIC_CPU, METRIC_WALL, METRIC_CRITICAL, METRIC_SAMPLES}, 4);
    for (metric_id id = 1; store && id < metric_end(store); id++)
        if (is_printable(text_at(store, metric_at(store, id)->name)))
            offer(completion, text_at(store, metric_at(store, id)->name));
    AUTO(vector_free) struct query_metrics of_heap = {0};
    if (store)
        heap_metrics(store, &of_heap);
    vector_for_each (metric, &of_heap)
        offer(completion, metric->name);
}

static void offer_files(struct completion *completion)
{
    const char *slash = strrchr(completion->typed, '/');
    AUTO_FREE char *place =
        xstrndup(completion->typed, slash ? (size_t)(slash + 1 - completion->typed) : 0);
    DIR *folder = opendir(*place ? place : ".");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        bool is_folder =
            fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
        AUTO_FREE char *path = xformat("%s%s%s", place, entry->d_name, is_folder ? "/" : "");
        if (is_printable(path) &&
            (entry->d_name[0] != '.' || completion->typed[strlen(place)] == '.'))
            offer(completion, path);
    }
    closedir(folder);
}

/* False when there is no such option, or it takes no value. */
static bool offer_values(struct completion *completion, const char *name)
{
    const struct option_spec *option = NULL;
    for (const struct option_use *use = shell_settings; use->group && !option; use++)
        option = option_find(use->group, name);
    if (!option || !option->value)
        return false;
    for (size_t i = 0; option->choice && option->choice(i); i++)
        offer(completion, option->choice(i));
    if (option->type == OPTION_PATH)
        offer_files(completion);
    else if (!strcmp(option->value, "REGEX"))
        offer_functions(completion);
    else if (!strcmp(option->value, "METRIC"))
        offer_metrics(completion);
    return true;
}

static void offer_flags(struct completion *completion, const char *name)
{
    const struct command *command = command_find(name);
    for (const struct option_use *use = command ? command->options : shell_settings + 2; use->group;
         use++)
        offer_options(completion, use->group, "--");
}

static void offer_selections(struct completion *completion, char **words, size_t count)
{
    if (count == 1)
        offer_each(completion, region_kind_names, REGION_KIND_COUNT);
    else if (count == 2)
        offer_each(completion, (const char *[]){"all", "in", "at"}, 3);
    else if (!strcmp(words[2], "in"))
        offer_functions(completion);
}

static void offer_arguments(struct completion *completion, char **words, size_t count)
{
    const char *name = words[0], *last = words[count - 1];
    bool takes_only_files = !strcmp(name, "run") || !strcmp(name, "source");
    if (*completion->typed == '-' && !takes_only_files)
        offer_flags(completion, name);
    else if (!strcmp(name, "set") && count == 1)
        for (const struct option_use *use = shell_settings; use->group; use++)
            offer_options(completion, use->group, "");
    else if (!takes_only_files &&
             (count == 1 || !strcmp(name, "set") || text_starts_with(last, "--")) &&
             offer_values(completion, last + strspn(last, "-")))
        return;
    else if (!strcmp(name, "select"))
        offer_selections(completion, words, count);
    else if (!strcmp(name, "deselect") || !strcmp(name, "analyze"))
        offer_each(completion, region_kind_names, REGION_KIND_COUNT);
    else if (!strcmp(name, "collect"))
        offer_each(completion, collected_names, COLLECT_COUNT);
    else if (!strcmp(name, "help"))
        offer_commands(completion);
    else if (takes_only_files || !strcmp(name, "load") || !strcmp(name, "save") ||
             (command_find(name) && strcmp(name, "annotate") != 0))
        offer_files(completion);
    else
        offer_functions(completion);
}

static size_t last_word_start(const char *line)
{
    size_t start = 0;
    char quote = 0;
    for (size_t i = 0; line[i]; i++) {
        if (line[i] == '\\' && quote != '\'' && line[i + 1])
            i++;
        else if (line[i] == quote)
            quote = 0;
        else if (!quote && strchr("'\"", line[i]))
            quote = line[i];
        else if (!quote && (strchr(" \t", line[i]) || (i == start && strchr("<>", line[i]))))
            start = i + 1;
    }
    return start;
}

/* A quote may still be open. */
static char *unquote(const char *word)
{
    static const char *const closings[] = {"", "\"", "'"};
    for (size_t i = 0; i < LENGTH(closings); i++) {
        AUTO_FREE char *closed = xformat("%s%s", word, closings[i]);
        AUTO(shell_line_free) struct shell_line line = {0};
        AUTO_ERROR struct error *error = shell_line_parse(closed, &line);
        if (!error && line.words.count)
            return xstrdup(line.words.items[0]);
    }
    return xstrdup(word);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void shell_complete(const struct shell *shell, const char *line, size_t *start,
                    struct strings *choices)
{
    *start = last_word_start(line);
    AUTO_FREE char *typed = unquote(line + *start), *before = xstrndup(line, *start);
    AUTO(strings_free) struct strings offered = {0};
    struct completion completion = {shell, typed, &offered};
    AUTO(shell_line_free) struct shell_line earlier = {0};
    AUTO_ERROR struct error *open_redirection = shell_line_parse(before, &earlier);
    if (open_redirection)
        offer_files(&completion);
    else if (!earlier.words.count)
        offer_commands(&completion);
    else
        offer_arguments(&completion, earlier.words.items, earlier.words.count);

    vector_sort(&offered, compare_texts);
    vector_for_each (word, &offered)
        if (!choices->count || strcmp(*word, *vector_last(choices)) != 0)
            vector_push(choices, TAKE(*word));
}
