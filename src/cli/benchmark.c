#include "cli/benchmark.h"

#include "analysis/critical/metric.h"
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

const struct option_group benchmark_option_group = {
    "How to run",
    (const struct option_spec[]){
        {"repeat", 'r', OPTION_NUMBER, offsetof(struct benchmark_options, rounds), "N",
         .help = "Run each this many times, instead of 10", .minimum = 1, .maximum = 100000},
        {"prepare", 0, OPTION_TEXT, offsetof(struct benchmark_options, prepare), "COMMAND",
         .help = "Run this before each run, unmeasured"},
        {0},
    },
};

static void candidate_free(struct benchmark_candidate *candidate)
{
    free(candidate->name);
    free(candidate->stdout_path);
    free(candidate->stderr_path);
    strings_free(&candidate->command);
    store_free(candidate->runs);
}

struct error *benchmark_open(struct benchmark *benchmark, const struct benchmark_options *options)
{
    const char *temporary = getenv("TMPDIR");
    if (!temporary || !*temporary)
        temporary = access("/tmp", W_OK) == 0 ? "/tmp" : ".";
    AUTO_FREE char *scratch = xformat("%s/dwell-XXXXXX", temporary);
    if (!mkdtemp(scratch))
        return error_errno("cannot make a folder like %s", scratch);
    benchmark->scratch = TAKE(scratch);
    benchmark->options = *options;
    benchmark->options.rounds = options->rounds ? options->rounds : DEFAULT_ROUNDS;
    /* Causes are not compared, and looking for them takes a core's time. */
    benchmark->options.record.probe.disabled = true;
    return NULL;
}

void benchmark_close(struct benchmark *benchmark)
{
    progress_end();
    if (benchmark->scratch)
        rmdir(benchmark->scratch);
    free(benchmark->scratch);
    vector_for_each (candidate, &benchmark->candidates)
        candidate_free(candidate);
    vector_free(&benchmark->candidates);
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

static struct error *record_once(const struct benchmark *benchmark,
                                 const struct benchmark_candidate *candidate, struct profile *run)
{
    AUTO_FREE char *path = xformat("%s/run.dwell", benchmark->scratch);
    struct recording_options options = benchmark->options.record;
    options.recorder.output = path;
    options.recorder.command = candidate->command.items;
    options.recorder.label = candidate->name;
    options.recorder.stdout_path = candidate->stdout_path;
    options.recorder.stderr_path = candidate->stderr_path;
    options.recorder.more_follow = true;
    struct record_outcome outcome;
    struct error *error = recording_run(&options, &outcome);
    AUTO_FREE char *written = outcome.path;
    if (outcome.interrupted)
        front_end_as_interrupted();
    if (!error && outcome.interrupted)
        error = error_new("interrupted");
    else if (!error && outcome.status)
        error = error_new("a run of '%s' failed with exit status %d%s%s", candidate->name,
                          outcome.status, candidate->stderr_path ? "; see " : "",
                          candidate->stderr_path ? candidate->stderr_path : "");
    else if (!error)
        error = profile_read(written, run);
    if (written)
        unlink(written);
    return error;
}

static struct error *run_once(struct benchmark *benchmark, size_t index, struct profile *run)
{
    if (benchmark->before)
        TRY(benchmark->before(benchmark->context, index));
    if (benchmark->options.prepare)
        TRY(error_wrap(shell_line_run(benchmark->options.prepare, NULL), "--prepare"));
    TRY(record_once(benchmark, &benchmark->candidates.items[index], run));
    return benchmark->after ? benchmark->after(benchmark->context, index) : NULL;
}

/* A line that is redrawn would be torn by a program that writes to the same terminal. */
static bool shares_terminal(const struct benchmark_candidate *candidate)
{
    return !candidate->stdout_path && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
}

struct error *benchmark_warm_up(struct benchmark *benchmark, size_t candidate, const char *metric,
                                struct profile *run)
{
    if (!shares_terminal(&benchmark->candidates.items[candidate]))
        progress_show("Warming up: %s", benchmark->candidates.items[candidate].name);
    TRY(run_once(benchmark, candidate, run));
    AUTO(query_close) struct query query = {0};
    return query_open_any(&query, run, &(struct query_options){.metric = metric});
}

static void show_progress(const struct benchmark *benchmark, const struct benchmark_candidate *next,
                          size_t done, uint64_t start_ns)
{
    size_t count = benchmark->candidates.count, all = count * (size_t)benchmark->options.rounds;
    double left_ns =
        done ? (double)(clock_now() - start_ns) / (double)done * (double)(all - done) : 0;
    AUTO_FREE char *line =
        xformat("Round %zu of %ld%s%s%s", done / count + 1, benchmark->options.rounds,
                done ? ", about " : "", done ? number_time(left_ns).text : "", done ? " left" : "");
    if (!shares_terminal(next))
        progress_show("%s: %s", line, next->name);
    else if (done % count == 0)
        fprintf(stderr, "dwell: %s\n", line);
}

struct error *benchmark_run_rounds(struct benchmark *benchmark)
{
    size_t count = benchmark->candidates.count;
    AUTO_FREE size_t *order = xcalloc(count, sizeof *order);
    struct random random = random_fresh();
    uint64_t start_ns = clock_now();
    for (size_t round = 0; round < (size_t)benchmark->options.rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            size_t other = random_below(&random, i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        for (size_t i = 0; i < count; i++) {
            struct benchmark_candidate *candidate = &benchmark->candidates.items[order[i]];
            show_progress(benchmark, candidate, round * count + i, start_ns);
            AUTO(profile_free) struct profile run = {0};
            TRY(run_once(benchmark, order[i], &run));
            if (candidate->runs)
                store_copy(candidate->runs, run.store, NULL);
            else
                candidate->runs = TAKE(run.store);
        }
    }
    progress_end();
    return NULL;
}
