#include "record/record.h"

#include "base/clock.h"
#include "record/control.h"
#include "record/launch.h"
#include "record/session.h"
#include "source/procfs.h"

#include <malloc.h>

static bool has_command(const struct record_options *options)
{
    return options->command && options->command[0];
}

static struct error *check_options(const struct record_options *options)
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
    long process = options->pid ? procfs_status_number((uint32_t)options->pid, "Tgid") : 0;
    if (process < 0)
        return error_new("there is no process %ld", options->pid);
    if (process != options->pid)
        return error_new("%ld is a thread of process %ld; record that process", options->pid,
                         process);
    return NULL;
}

char *record_path(const struct record_options *options, const struct rank *rank)
{
    const char *path = options->output ? options->output : "profile.dwell";
    AUTO_FREE char *number = xformat("%u", rank->number);
    return rank->is_set ? sink_path_with(path, number) : xstrdup(path);
}

static void close_session(struct session *session)
{
    sink_close(&session->sink);
    store_free(session->store);
    auto_close(&session->listener);
    signals_release(&session->signals);
}

struct error *record(const struct record_options *options, struct record_outcome *outcome)
{
    *outcome = (struct record_outcome){.status = STATUS_RECORDER_FAILED};
    TRY(check_options(options));
    launch_prepare();
    /* Stack copies come and go by the thousand. Giving their pages back each time costs more than
     * unwinding them. */
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);

    AUTO(close_session)
    struct session session = {
        .options = options, .store = store_new(), .rank = {.on_this_host = 1}, .listener = -1};
    TRY(signals_catch(&session.signals));
    if (has_command(options))
        session.rank = rank_from_environment();
    outcome->ranked = session.rank.is_set;
    outcome->rank = session.rank.number;
    outcome->path = record_path(options, &session.rank);
    TRY(sink_open(&session.sink, outcome->path, options));
    session.listener = control_listen();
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
