/* Programs are measured by a dwell of their own, so that nothing of one run, such as a signal mask
 * or a limit, stays behind for the next. */
#include "base/system/file.h"
#include "base/system/install.h"
#include "base/text/lines.h"
#include "cli/command.h"
#include "cli/shell/setting.h"
#include "cli/shell/settings_file.h"
#include "cli/shell/shell.h"
#include "job/launch.h"
#include "record/sinks/sink.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void push_all(struct strings *words, char *const *more)
{
    for (; *more; more++)
        vector_push(words, xstrdup(*more));
}

/* Ctrl-C is for the program. */
static struct error *run_dwell(struct strings *words, int *status)
{
    AUTO_FREE char *program = install_program();
    struct sigaction ignore = {.sa_handler = SIG_IGN}, interrupt, quit;
    vector_push(words, NULL);
    words->count--;
    fflush(stdout);
    sigaction(SIGINT, &ignore, &interrupt);
    sigaction(SIGQUIT, &ignore, &quit);
    pid_t child = fork();
    struct error *error = child < 0 ? error_errno("cannot start a process") : NULL;
    if (child > 0 && waitpid(child, status, 0) < 0)
        error = error_errno("cannot wait for dwell %s", words->items[1]);
    sigaction(SIGINT, &interrupt, NULL);
    sigaction(SIGQUIT, &quit, NULL);
    if (child == 0) {
        execv(program, words->items);
        _exit(error_report(error_errno("cannot run dwell again"), STATUS_DWELL_FAILED));
    }
    *status = launch_shell_status(*status);
    return error;
}

static bool is_same_version(const struct stat *one, const struct stat *other)
{
    return one->st_ino == other->st_ino && one->st_mtim.tv_sec == other->st_mtim.tv_sec &&
           one->st_mtim.tv_nsec == other->st_mtim.tv_nsec;
}

/* Adds `output` to `made` if it was written. */
static struct error *measure(const struct shell *shell, char *how, const char *output,
                             char **command, struct strings *made)
{
    AUTO(buffer_free) struct buffer settings = {0};
    settings_write(&shell->plan, &settings);
    AUTO_CLOSE int file = memfd_create("settings", MFD_CLOEXEC);
    if (file < 0 || !file_write_all(file, settings.data, settings.size))
        return error_errno("cannot pass the settings on");
    AUTO_FREE char *path = xformat("/proc/%d/fd/%d", getpid(), file);
    AUTO(strings_free) struct strings words = {0};
    push_all(&words, (char *[]){"dwell", how, "--settings", path, "-o", (char *)output, NULL});
    if (!strcmp(how, "count")) /* its table is left to `analyze` */
        push_all(&words, (char *[]){"--report", "/dev/null", NULL});
    push_all(&words, (char *[]){"--", NULL});
    push_all(&words, command);

    struct stat before = {0}, after;
    int status = 0;
    stat(output, &before);
    TRY(run_dwell(&words, &status));
    if (stat(output, &after) != 0 || is_same_version(&before, &after))
        return error_new("%s was not measured: dwell %s ended with status %d", *command, how,
                         status);
    vector_push(made, xstrdup(output));
    return status ? error_new("%s ended with status %d", *command, status) : NULL;
}

/* Asks for loops too, so that it is the simulator that counts, and the run adds no times. */
static struct error *count_apart(struct shell shell, const char *output, char **command,
                                 struct strings *made)
{
    struct plan *plan = &shell.plan;
    plan->choices[REGION_ROUTINE].is_selected = plan_selects(plan, REGION_ROUTINE);
    plan->choices[REGION_LOOP].is_selected |= !plan_selects(plan, REGION_BLOCK);
    plan->collects[COLLECT_EVENTS] = false;
    plan->events = NULL;
    plan->source = NULL;
    return measure(&shell, "count", output, command, made);
}

/* Each run reads the same input. */
static struct error *measure_all(const struct shell *shell, char **command, struct strings *made)
{
    const struct plan *plan = &shell->plan;
    const char *output = shell->output ? shell->output : DEFAULT_RECORDING;
    if (!plan_counts_apart(plan))
        return measure(shell, "record", output, command, made);
    if (!plan_collects(plan, COLLECT_CPU) && !plan_collects(plan, COLLECT_WALL_CLOCK) &&
        !plan_collects(plan, COLLECT_EVENTS))
        return count_apart(*shell, output, command, made);

    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    struct shell timed = *shell;
    timed.plan.collects[COLLECT_COUNTS] = false;
    TRY(measure(&timed, "record", output, command, made));
    fprintf(stderr, "dwell: running %s again, under the simulator that counts\n", *command);
    lseek(STDIN_FILENO, input_start, SEEK_SET);
    AUTO_FREE char *counts = sink_path_with(output, "counts");
    return count_apart(*shell, counts, command, made);
}

/* The profile of a program that failed is loaded all the same. */
struct error *shell_run(struct shell *shell, char **command)
{
    command += *command && !strcmp(*command, "--");
    if (!*command)
        return error_new("run needs a program");
    AUTO(strings_free) struct strings made = {0};
    AUTO_ERROR struct error *error = measure_all(shell, command, &made);
    vector_push(&made, NULL);
    if (--made.count)
        TRY(shell_load(shell, made.items));
    return TAKE(error);
}

static bool takes_group(const struct command *command, const struct option_group *group)
{
    for (const struct option_use *use = command->options; use->group; use++)
        if (use->group == group)
            return true;
    return false;
}

static void push_settings(const struct shell *shell, const struct command *command,
                          struct strings *words)
{
    for (const struct option_use *use = shell_settings; use->group; use++)
        for (const struct option_spec *option = use->group->options;
             option->name && takes_group(command, use->group); option++) {
            AUTO_FREE char *value = option_value(option, (const char *)shell + use->offset);
            if (value)
                vector_push(words, option->type == OPTION_FLAG
                                       ? xformat("--%s", option->name)
                                       : xformat("--%s=%s", option->name, value));
        }
}

struct error *shell_pass_on(struct shell *shell, char **given)
{
    const struct command *command = command_find(*given);
    AUTO(strings_free) struct strings words = {0};
    push_all(&words, (char *[]){"dwell", *given, NULL});
    push_settings(shell, command, &words);
    push_all(&words, given + 1);
    if (takes_group(command, &query_option_group) && !command->takes_program &&
        strstr(command->usage, "[FILE")) {
        TRY(shell_need_profile(shell));
        vector_for_each (path, &shell->profile.paths)
            vector_push(&words, xformat("%s%s", **path == '-' ? "./" : "", *path));
    }
    int status = 0;
    TRY(run_dwell(&words, &status));
    return status ? error_new("%s ended with status %d", *given, status) : NULL;
}
