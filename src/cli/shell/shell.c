#include "cli/shell/shell.h"

#include "analysis/critical/metric.h"
#include "base/system/file.h"
#include "cli/command.h"
#include "cli/shell/setting.h"
#include "cli/shell/settings_file.h"
#include "report/views.h"
#include "table/view.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    DEEPEST_SCRIPT = 16
};

static const struct option_group output_option_group = {
    "Where to record",
    (const struct option_spec[]){
        {"output", 0, OPTION_PATH, 0, "FILE", .help = "The recording that run writes"},
        {0},
    },
};

/* A setting holds one value, so no OPTION_LIST, such as --only, may be among these. */
const struct option_use shell_settings[] = {
    {&plan_option_group, offsetof(struct shell, plan)},
    {&output_option_group, offsetof(struct shell, output)},
    {&query_option_group, offsetof(struct shell, reading.query)},
    {&import_option_group, offsetof(struct shell, reading.import)},
    {&print_option_group, offsetof(struct shell, print)},
    {0},
};

void shell_free(struct shell *shell)
{
    plan_free(&shell->plan);
    profile_free(&shell->profile);
    strings_free(&shell->texts);
}

struct error *shell_need_profile(const struct shell *shell)
{
    return shell->profile.store
               ? NULL
               : error_new("there is no profile yet: use 'run CMD' or 'load FILE'");
}

struct error *shell_load(struct shell *shell, char **paths)
{
    AUTO(profile_free) struct profile loaded = {0};
    TRY(reading_load(&shell->reading, (const char *const *)paths, &loaded));
    struct profile before = shell->profile;
    shell->profile = loaded;
    loaded = before;
    return NULL;
}

static struct error *write_file(const struct shell *shell, const char *path, int flags,
                                const struct buffer *text)
{
    TRY(profile_spare_file(&shell->profile, path));
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    return file >= 0 && file_write_all(file, text->data, text->size)
               ? NULL
               : error_errno("cannot write %s", path);
}

static struct error *select_regions(struct shell *shell, char **words)
{
    return plan_select(&shell->plan, words);
}

static struct error *deselect(struct shell *shell, char **words)
{
    return plan_deselect(&shell->plan, words);
}

static struct error *collect(struct shell *shell, char **words)
{
    return plan_collect(&shell->plan, words);
}

/* A filter that names nothing in the profile is refused where it is set. */
static struct error *change_setting(struct shell *shell, const struct option_use *use,
                                    const struct option_spec *option, const char *value)
{
    struct query_options before = shell->reading.query;
    if (value)
        vector_push(&shell->texts, xstrdup(value));
    TRY(option_change(option, (char *)shell + use->offset,
                      value ? *vector_last(&shell->texts) : NULL));
    if (use->group != &query_option_group || !shell->profile.store || !value)
        return NULL;
    AUTO(query_close) struct query query = {0};
    struct error *error = query_open_any(&query, &shell->profile, &shell->reading.query);
    if (error)
        shell->reading.query = before;
    return error;
}

static struct error *set(struct shell *shell, char **words)
{
    if (!words[0] || (words[1] && words[2]))
        return error_new("%s takes one value; quote one that has spaces",
                         *words ? *words : "set NAME");
    if (option_find(&plan_option_group, words[0]))
        return plan_set(&shell->plan, words[0], words[1]);
    for (const struct option_use *use = shell_settings; use->group; use++) {
        const struct option_spec *option = option_find(use->group, words[0]);
        if (option)
            return change_setting(shell, use, option, words[1]);
    }
    return error_new("there is no setting '%s'; 'help set' lists them", words[0]);
}

static struct error *no_words(const char *name, char **words)
{
    return *words ? error_new("%s takes no '%s'", name, *words) : NULL;
}

static struct error *reset(struct shell *shell, char **words)
{
    TRY(no_words("reset", words));
    shell->reading.query = (struct query_options){0};
    return NULL;
}

static struct error *show(struct shell *shell, char **words)
{
    TRY(no_words("show", words));
    AUTO(buffer_free) struct buffer text = {0};
    settings_write(&shell->plan, &text);
    for (const struct option_use *use = shell_settings + 1; use->group; use++)
        for (const struct option_spec *option = use->group->options; option->name; option++) {
            AUTO_FREE char *value = option_value(option, (char *)shell + use->offset);
            if (!value)
                continue;
            buffer_printf(&text, "set %s ", option->name);
            shell_quote(&text, value);
            buffer_append_byte(&text, '\n');
        }
    vector_for_each (path, &shell->profile.paths) {
        buffer_append_text(&text, path == shell->profile.paths.items ? "load " : " ");
        shell_quote(&text, *path);
    }
    printf("%s%s", buffer_text(&text), shell->profile.paths.count ? "\n" : "");
    return NULL;
}

static struct error *save(struct shell *shell, char **words)
{
    if (*words && words[1])
        return error_new("save takes one file");
    AUTO(buffer_free) struct buffer text = {0};
    buffer_append_text(&text, "# For dwell record --settings and dwell count --settings.\n");
    settings_write(&shell->plan, &text);
    return write_file(shell, *words ? *words : "dwell.settings", O_TRUNC, &text);
}

static struct error *source(struct shell *shell, char **words)
{
    if (!*words || words[1])
        return error_new("source takes one file");
    if (shell->depth >= DEEPEST_SCRIPT)
        return error_new("scripts call each other more than %d deep", DEEPEST_SCRIPT);
    shell->depth++;
    struct error *error = shell_read_script(*words, shell_obey, shell, &shell->is_done);
    shell->depth--;
    return error;
}

static struct error *quit(struct shell *shell, char **words)
{
    TRY(no_words("quit", words));
    shell->is_done = true;
    return NULL;
}

const struct verb verbs[] = {
    {"select", "routine|loop|pregion|block [all | in NAMES | at LINES]",
     "Chooses what to measure and to show. A pregion is an OpenMP parallel region. NAMES are "
     "functions, in which * stands for anything. LINES are such as 40, 40-60 or solve.c:40. Each "
     "select adds to those before; without any, all routines are meant.",
     select_regions},
    {"deselect", "[routine|loop|pregion|block]", "Takes back the selection of one kind, or of all.",
     deselect},
    {"collect", "[cpu] [wall_clock] [counts] [call_graph] [events [LIST]]",
     "Chooses the metrics. They are CPU time, time with waits, exact counts, callers and callees, "
     "and events as `dwell events` lists them. The default is cpu wall_clock.",
     collect},
    {"run", "CMD [ARGUMENT...] [< FILE] [> FILE]",
     "Measures a program, and loads its profile. To give both times and counts of loops or blocks, "
     "it runs the program twice.",
     shell_run},
    {"analyze", "[routine|loop|pregion|block]... [OPTION...]",
     "Prints what was collected for what is selected. It takes the options of `dwell report`.",
     shell_analyze},
    {"load", "[FILE...]", "Reads profiles in any format, as one. The default is profile.dwell.",
     shell_load},
    {"set", "NAME [VALUE]",
     "Changes a setting or a filter. Without a value it restores the default.", set},
    {"reset", "", "Clears all filters.", reset},
    {"show", "", "Prints the selection, the settings and the loaded files, as commands.", show},
    {"save", "[FILE]",
     "Writes the selection for `dwell record --settings` and `dwell count --settings`. The default "
     "is dwell.settings.",
     save},
    {"source", "FILE", "Runs the commands in a script or a settings file.", source},
    {"help", "[COMMAND]", "Lists the commands, or explains one.", shell_help},
    {"quit", "", "Leaves the shell, as exit and Ctrl-D do.", quit},
    {0},
};

static struct error *dispatch(struct shell *shell, char **words)
{
    const char *name = strcmp(*words, "exit") == 0 ? "quit" : *words;
    for (const struct verb *verb = verbs; verb->name; verb++)
        if (!strcmp(verb->name, name))
            return verb->obey(shell, words + 1);
    for (size_t i = 0; view_name(i); i++)
        if (!strcmp(view_name(i), name))
            return shell_view(shell, name, words + 1);
    if (option_find(&query_option_group, name))
        return set(shell, words);
    const struct command *command = command_find(name);
    if (command && command->summary && strcmp(name, "shell") != 0)
        return shell_pass_on(shell, words);
    return error_new("there is no command '%s'; 'help' lists them", name);
}

/* A standard descriptor that stands aside for one command. */
struct swap {
    int standard, saved;
};

static struct error *swap_in(struct swap *swap, int file, const char *path)
{
    fflush(stdout);
    if (file < 0 || (swap->saved = fcntl(swap->standard, F_DUPFD_CLOEXEC, 3)) < 0)
        return error_errno("cannot open %s", path);
    dup2(file, swap->standard);
    return NULL;
}

static void swap_back(const struct swap *swap)
{
    fflush(stdout);
    if (swap->saved >= 0) {
        dup2(swap->saved, swap->standard);
        close(swap->saved);
    }
}

/* A program's output goes straight to its file. A report is held back until it has succeeded, so
 * that a mistake costs no earlier one. */
struct error *shell_obey(void *context, const struct shell_line *line)
{
    struct shell *shell = context;
    int mode = line->appends ? O_APPEND : O_TRUNC;
    bool holds_back = line->output && strcmp(line->words.items[0], "run") != 0;
    AUTO(swap_back) struct swap input = {STDIN_FILENO, -1}, output = {STDOUT_FILENO, -1};
    AUTO_CLOSE int from = line->input ? open(line->input, O_RDONLY | O_CLOEXEC) : -1;
    if (line->input)
        TRY(swap_in(&input, from, line->input));
    if (line->output)
        TRY(profile_spare_file(&shell->profile, line->output));
    AUTO_CLOSE int to = holds_back ? memfd_create("report", MFD_CLOEXEC)
                        : line->output
                            ? open(line->output, O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666)
                            : -1;
    if (line->output)
        TRY(swap_in(&output, to, line->output));
    TRY(dispatch(shell, line->words.items));
    if (fflush(stdout) != 0)
        return error_errno("cannot write the output");
    if (!holds_back)
        return NULL;
    AUTO(buffer_free) struct buffer report = {0};
    lseek(to, 0, SEEK_SET);
    TRY(file_read_descriptor(to, SIZE_MAX / 2, &report));
    return write_file(shell, line->output, mode, &report);
}
