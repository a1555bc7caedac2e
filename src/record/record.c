#include "record/record.h"

#include "base/clock.h"
#include "base/system/title.h"
#include "job/control.h"
#include "job/inherited.h"
#include "job/launch.h"
#include "job/signals.h"
#include "process/procfs.h"
#include "record/session.h"

#include <malloc.h>

static bool has_command(const struct record_options *options)
{
    return options->command && options->command[0];
}

struct error *record_check(const struct record_options *options)
{
    int targets = has_command(options) + !!options->pid + !!options->cgroup + options->all;
    if (!targets)
        return error_new("nothing to record: give a program after --, or -p, --cgroup or --all");
    if (targets > 1)
        return error_new("give only one of a program, -p, --cgroup and --all");
    if (options->repeat > 1 && !has_command(options))
        return error_new("--repeat needs a program to run");
    if (options->repeat > 1 && options->keep_last_s)
        return error_new("--repeat and --keep-last do not go together");
    if (options->trigger.over_ns && !options->keep_last_s)
        return error_new("--snapshot-over needs --keep-last SECONDS");
    long process = options->pid ? procfs_status_number((uint32_t)options->pid, "Tgid") : 0;
    if (process < 0)
        return error_new("there is no process %ld", options->pid);
    if (process != options->pid)
        return error_new("%ld is a thread of process %ld; record that process", options->pid,
                         process);
    return NULL;
}

char *record_path(const struct record_options *options, const struct job_rank *rank)
{
    const char *path = options->output ? options->output : "profile.dwell";
    AUTO_FREE char *number = xformat("%u", rank->number);
    return rank->is_set ? sink_path_with(path, number) : xstrdup(path);
}

static struct error *open_sink(const struct record_options *options, const char *path,
                               struct sink **sink)
{
    if (options->sink.open)
        return options->sink.open(options->sink.context, path, sink);
    if (options->keep_last_s)
        return ring_sink_open(path, (uint64_t)(options->keep_last_s * SECOND), RING_SAVES_OFTEN,
                              &options->trigger, sink);
    return file_sink_open(path, sink);
}

static void close_session(struct session *session)
{
    if (session->sink)
        session->sink->close(session->sink);
    store_free(session->store);
    auto_close(&session->signals);
}

static struct error *record_runs(void *context, struct front_outcome *outcome)
{
    /* Stack copies come and go by the thousand. Giving their pages back each time costs more than
     * unwinding them. */
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);

    AUTO(close_session) struct session session = *(struct session *)context;
    const struct record_options *options = session.options;
    session.store = store_new();
    TRY(signals_catch(&session.signals));
    TRY(open_sink(options, session.path, &session.sink));
    long runs = 0;
    do {
        outcome->status = STATUS_RECORDER_FAILED;
        TRY(session_run(&session, outcome));
    } while (++runs < options->repeat && !outcome->status && !outcome->interrupted);
    if (runs < options->repeat)
        fprintf(stderr, "dwell: stopped after run %ld of %ld, which %s\n", runs, options->repeat,
                outcome->interrupted ? "was interrupted" : "failed");
    return NULL;
}

struct front_options record_front_options(const struct record_options *options)
{
    return (struct front_options){
        .command = options->command,
        .launches = options->repeat,
        .stdout_path = options->stdout_path,
        .stderr_path = options->stderr_path,
        .output = options->output,
        .report = options->report,
        .more_follow = options->more_follow,
        .display = options->display,
    };
}

struct error *record(const struct record_options *options, struct record_outcome *outcome)
{
    *outcome = (struct record_outcome){.status = STATUS_RECORDER_FAILED};
    TRY(record_check(options));
    inherited_note();
    struct session session = {.options = options, .rank = {.on_this_host = 1}, .signals = -1};
    if (has_command(options))
        session.rank = rank_from_environment();
    outcome->ranked = session.rank.is_set;
    outcome->rank = session.rank.number;
    session.path = outcome->path = record_path(options, &session.rank);
    /* Callers know the front's pid, and check that it was the one to listen. */
    AUTO_CLOSE int listener = session.listener = control_listen();

    struct front_options front = record_front_options(options);
    struct front_outcome end = {.status = STATUS_RECORDER_FAILED};
    if (options->in_this_process)
        title_set("recorder", NULL);
    struct error *error = options->in_this_process ? record_runs(&session, &end)
                                                   : front_run(&front, record_runs, &session, &end);
    outcome->status = end.status;
    outcome->interrupted = end.interrupted;
    return error;
}
