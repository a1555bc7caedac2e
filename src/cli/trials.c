#include "cli/trials.h"

#include "base/random.h"
#include "base/system/progress.h"
#include "import/load.h"
#include "job/launch.h"
#include "query/numbers.h"
#include "query/query.h"
#include "store/copy.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/wait.h>

const struct option_group trial_option_group = {
    "How to run",
    (const struct option_spec[]){
        {"repeat", 'r', OPTION_NUMBER, offsetof(struct trial_options, rounds), "N",
         .help = "Run each this many times, instead of 10", .minimum = 1, .maximum = 100000},
        {"prepare", 0, OPTION_TEXT, offsetof(struct trial_options, prepare), "COMMAND",
         .help = "Run this before each run, unmeasured"},
        {0},
    },
};

void contender_free(struct contender *contender)
{
    free(contender->name);
    free(contender->stdout_path);
    free(contender->stderr_path);
    strings_free(&contender->command);
    store_free(contender->runs);
}

struct error *trials_open(struct trials *trials, const struct trial_options *options)
{
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *scratch =
        xformat("%s/dwell-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch))
        return error_errno("cannot make a folder like %s", scratch);
    trials->scratch = TAKE(scratch);
    trials->options = *options;
    trials->options.rounds = options->rounds ? options->rounds : DEFAULT_ROUNDS;
    /* Causes are not compared, and looking for them takes a core's time. */
    trials->options.record.probe.disabled = true;
    return NULL;
}

void trials_close(struct trials *trials)
{
    progress_end();
    if (trials->scratch)
        rmdir(trials->scratch);
    free(trials->scratch);
    vector_for_each (contender, &trials->contenders)
        contender_free(contender);
    vector_free(&trials->contenders);
}

struct error *shell_line_run(const char *line, const char *log)
{
    char *command[] = {"/bin/sh", "-c", (char *)line, NULL};
    struct launch launch;
    TRY(launch_hold(&(struct launch_options){command, NULL, log}, &launch));
    struct error *error = launch_release(&launch);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(launch.pid, &status, 0));
    if (error || !status)
        return error;
    return error_new("'%s' failed with exit status %d", line, launch_shell_status(status));
}

struct error *folder_make(const char *path)
{
    if (mkdir(path, 0700) && errno != EEXIST)
        return error_errno("cannot make the folder %s", path);
    AUTO_FREE char *inside = xformat("%s/.", path);
    return access(inside, W_OK) ? error_errno("cannot write in the folder %s", path) : NULL;
}

static struct error *record_once(const struct trials *trials, const struct contender *contender,
                                 struct profile *run)
{
    AUTO_FREE char *path = xformat("%s/run.dwell", trials->scratch);
    struct recording_options options = trials->options.record;
    options.recorder.output = path;
    options.recorder.command = contender->command.items;
    options.recorder.label = contender->name;
    options.recorder.stdout_path = contender->stdout_path;
    options.recorder.stderr_path = contender->stderr_path;
    options.recorder.more_follow = true;
    struct record_outcome outcome;
    struct error *error = recording_run(&options, &outcome);
    AUTO_FREE char *written = outcome.path;
    if (outcome.interrupted)
        front_end_as_interrupted();
    if (!error && outcome.interrupted)
        error = error_new("interrupted");
    else if (!error && outcome.status)
        error = error_new("a run of '%s' failed with exit status %d%s%s", contender->name,
                          outcome.status, contender->stderr_path ? "; see " : "",
                          contender->stderr_path ? contender->stderr_path : "");
    else if (!error)
        error = profile_read(written, run);
    if (written)
        unlink(written);
    return error;
}

static struct error *run_once(struct trials *trials, size_t index, struct profile *run)
{
    if (trials->before)
        TRY(trials->before(trials->context, index));
    if (trials->options.prepare)
        TRY(error_wrap(shell_line_run(trials->options.prepare, NULL), "--prepare"));
    TRY(record_once(trials, &trials->contenders.items[index], run));
    return trials->after ? trials->after(trials->context, index) : NULL;
}

/* A line that is redrawn would be torn by a program that writes to the same terminal. */
static bool shares_terminal(const struct contender *contender)
{
    return !contender->stdout_path && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
}

struct error *trials_warm_up(struct trials *trials, size_t contender, const char *metric,
                             struct profile *run)
{
    if (!shares_terminal(&trials->contenders.items[contender]))
        progress_show("Warming up: %s", trials->contenders.items[contender].name);
    TRY(run_once(trials, contender, run));
    AUTO(query_close) struct query query = {0};
    return query_open(&query, run, &(struct query_options){.metric = metric});
}

static void show_progress(const struct trials *trials, const struct contender *next, size_t done,
                          uint64_t start_ns)
{
    size_t count = trials->contenders.count, all = count * (size_t)trials->options.rounds;
    double left_ns =
        done ? (double)(clock_now() - start_ns) / (double)done * (double)(all - done) : 0;
    AUTO_FREE char *line =
        xformat("Round %zu of %ld%s%s%s", done / count + 1, trials->options.rounds,
                done ? ", about " : "", done ? number_time(left_ns).text : "", done ? " left" : "");
    if (!shares_terminal(next))
        progress_show("%s: %s", line, next->name);
    else if (done % count == 0)
        fprintf(stderr, "dwell: %s\n", line);
}

struct error *trials_run_rounds(struct trials *trials)
{
    size_t count = trials->contenders.count;
    AUTO_FREE size_t *order = xcalloc(count, sizeof *order);
    struct random random = random_fresh();
    uint64_t start_ns = clock_now();
    for (size_t round = 0; round < (size_t)trials->options.rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            size_t other = random_below(&random, i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        for (size_t i = 0; i < count; i++) {
            struct contender *contender = &trials->contenders.items[order[i]];
            show_progress(trials, contender, round * count + i, start_ns);
            AUTO(profile_free) struct profile run = {0};
            TRY(run_once(trials, order[i], &run));
            if (contender->runs)
                store_copy(contender->runs, run.store, NULL);
            else
                contender->runs = TAKE(run.store);
        }
    }
    progress_end();
    return NULL;
}
