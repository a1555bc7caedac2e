#include "record/session.h"

#include "base/clock.h"
#include "base/system/thread.h"
#include "job/control.h"
#include "job/exit_watch.h"
#include "job/launch.h"
#include "job/signals.h"
#include "record/recorder.h"
#include "record/sources.h"
#include "record/survivors.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define STEP (40 * MILLISECOND)
#define SHORT_STEP (10 * MILLISECOND)
#define WRITE_INTERVAL (500 * MILLISECOND)

struct live_run {
    struct session *session;
    struct recorder recorder;
    struct exit_watch exit_watch;
    struct survivors survivors;
    uint64_t periods_over;
    ino_t cgroup;
    int finisher; /* the caller who asked for the end, or -1 */
    struct error *lost_status;
    bool has_exited, is_reaped, follows_survivors, should_end, is_interrupted;
};

static void free_live_run(struct live_run *run)
{
    recorder_free(&run->recorder);
    exit_watch_close(&run->exit_watch);
    survivors_free(&run->survivors);
    auto_close(&run->finisher);
    error_free(run->lost_status);
}

static bool is_launched(const struct live_run *run)
{
    return run->recorder.target.kind == TARGET_LAUNCHED;
}

static ino_t inode_of(const char *path)
{
    struct stat status;
    return path && !stat(path, &status) ? status.st_ino : 0;
}

static struct error *open_source(struct live_run *run)
{
    struct session *session = run->session;
    struct source_options options = recorder_source_options(&run->recorder);
    options.sharers = session->rank.on_this_host;
    run->cgroup = inode_of(options.target->cgroup);
    if (options.target->pid)
        TRY(exit_watch_open(&run->exit_watch, options.target->pid));
    struct source *source = NULL;
    AUTO_FREE char *notice = NULL;
    TRY(source_open(session->options->source, &options, run->recorder.queue, &source, &notice));
    if (notice && !session->has_told_of_source && !session->rank.number)
        fprintf(stderr, "dwell: %s\n", notice);
    session->has_told_of_source = true;
    return recorder_start(&run->recorder, source);
}

static struct error *write_to_sink(struct live_run *run, bool whole)
{
    struct sink *sink = run->session->sink;
    return sink->write(sink, run->recorder.store, run->recorder.run, whole);
}

/* True once for each of the sink's periods, as the run's time passes its end. */
static bool period_is_over(struct live_run *run, uint64_t time_ns)
{
    uint64_t before = run->periods_over, length_ns = run->session->sink->period_ns;
    run->periods_over = length_ns ? time_ns / length_ns : 0;
    return run->periods_over > before;
}

static enum sink_wish wish_of(struct sink *sink)
{
    return sink->wish ? sink->wish(sink) : SINK_WANTS_NOTHING;
}

static struct error *take_snapshot(struct live_run *run, char **path)
{
    struct recorder *recorder = &run->recorder;
    recorder_step(recorder, clock_now());
    recorder_checkpoint(recorder, true);
    TRY(write_to_sink(run, true));
    struct sink *sink = run->session->sink;
    return sink->snapshot(sink, recorder->store, recorder->run, path);
}

static void reap(struct live_run *run)
{
    struct target *target = &run->recorder.target;
    if (run->is_reaped)
        return;
    run->is_reaped = true;
    run->lost_status = launch_reap(target->pid, &target->wait_status, &target->usage);
    front_note_end(target->wait_status);
}

/* The front sees to it that the program gets them. */
static void take_signals(struct live_run *run, bool is_recording)
{
    for (int signal; (signal = signals_next(run->session->signals));) {
        if (signal_asks_for_end(signal)) {
            run->is_interrupted = true;
            run->should_end |= !is_launched(run) || run->has_exited || front_is_gone();
        } else if (is_recording) {
            recorder_set_paused(&run->recorder, signal == SIGUSR2, clock_now());
        }
    }
}

/* For what has no pidfd, or where pidfd_open is refused. */
static bool is_gone(const struct live_run *run)
{
    const struct target *target = &run->recorder.target;
    /* A service that restarts gets a new cgroup of the same name, which the events do not see. */
    if (target->kind == TARGET_CGROUP)
        return inode_of(target->cgroup) != run->cgroup;
    if (target->kind != TARGET_LAUNCHED)
        return target->pid && kill(target->pid, 0) && errno == ESRCH;
    return launch_has_ended(target->pid);
}

/* Returns whether a caller waits on the control socket. */
static bool wait_for_input(struct live_run *run, uint64_t timeout, bool is_recording)
{
    struct pollfd polled[] = {
        {run->has_exited ? -1 : run->exit_watch.descriptor, POLLIN, 0},
        {run->session->signals, POLLIN, 0},
        {is_recording ? run->session->listener : -1, POLLIN, 0},
        {is_recording ? event_queue_descriptor(run->recorder.queue) : -1, POLLIN, 0},
    };
    struct timespec span = clock_timespec(timeout);
    ppoll(polled, LENGTH(polled), &span, NULL);
    if (!run->has_exited)
        run->has_exited = polled[0].fd >= 0 ? polled[0].revents : is_gone(run);
    if (is_launched(run) && !run->has_exited)
        front_follow(run->recorder.target.pid);
    if (polled[1].revents)
        take_signals(run, is_recording);
    return polled[2].revents;
}

static void wait_for_program(struct live_run *run)
{
    while (!run->has_exited && !front_is_gone())
        wait_for_input(run, STEP, false);
    if (run->has_exited)
        reap(run);
}

static struct error *launch_program(struct live_run *run, struct front_outcome *outcome)
{
    const struct record_options *options = run->session->options;
    struct recorder *recorder = &run->recorder;
    struct strings *environment = &recorder->host.requests.environment;
    vector_push(environment, NULL);
    struct launch launch;
    TRY(launch_hold(&(struct launch_options){options->command, environment->items, NULL}, &launch));
    recorder->target.pid = launch.pid;
    run->survivors.session = getsid(launch.pid);
    struct error *error = open_source(run);
    if (error) {
        launch_cancel(&launch);
        return error;
    }
    front_follow(launch.pid);
    if ((error = launch_release(&launch))) {
        wait_for_program(run);
        outcome->status = launch_shell_status(recorder->target.wait_status);
    }
    return error;
}

static void serve_caller(struct live_run *run)
{
    struct recorder *recorder = &run->recorder;
    enum control_request request;
    int caller = control_accept(run->session->listener, &request);
    if (caller < 0)
        return;
    if (request == CONTROL_FINISH) {
        run->finisher = caller;
        run->should_end = true;
        return;
    }
    AUTO_ERROR struct error *error = NULL;
    AUTO_FREE char *path = NULL;
    if (request == CONTROL_SNAPSHOT) {
        error = take_snapshot(run, &path);
    } else {
        recorder_set_paused(recorder, request == CONTROL_STOP, clock_now());
    }
    AUTO_FREE char *full_path = path ? realpath(path, NULL) : NULL;
    control_answer(caller, error, full_path ? full_path : "");
}

static struct error *watch(struct live_run *run)
{
    struct recorder *recorder = &run->recorder;
    double duration = run->session->options->duration_s;
    uint64_t deadline = duration ? recorder->start + (uint64_t)(duration * SECOND) : UINT64_MAX;
    uint64_t next_write = recorder->start + STEP;
    for (uint64_t now = clock_now(); now < deadline;) {
        /* The recording may yet turn out to have ended with the program. */
        bool is_provisional = run->follows_survivors && !survivors_matter(&run->survivors);
        if (wait_for_input(run, LESSER(is_provisional ? SHORT_STEP : STEP, deadline - now), true))
            serve_caller(run);
        enum sink_wish wish = wish_of(run->session->sink);
        run->should_end |= wish == SINK_WANTS_END;
        if (run->should_end ||
            (run->follows_survivors ? !survivors_look(&run->survivors, recorder) : run->has_exited))
            break;
        recorder_step(recorder,
                      run->follows_survivors ? clock_now() : exit_watch_clock(&run->exit_watch));
        bool whole = !is_provisional &&
                     (period_is_over(run, now - recorder->start) || wish == SINK_WANTS_WHOLE_WRITE);
        if (whole || (now >= next_write && !is_provisional)) {
            next_write = now + WRITE_INTERVAL;
            recorder_checkpoint(recorder, whole);
            TRY(write_to_sink(run, whole));
            recorder_forget(recorder, run->session->sink);
        }
        thread_take_offered_cpu();
        now = clock_now();
    }
    return NULL;
}

/* Runs that are repeated or compared are timed by the program alone. */
static struct error *follow_survivors(struct live_run *run)
{
    const struct record_options *options = run->session->options;
    run->follows_survivors = survivors_took_over(&run->recorder) && !run->is_interrupted &&
                             !run->should_end && !run->recorder.target.wait_status &&
                             options->repeat <= 1 && !options->more_follow;
    if (run->follows_survivors && survivors_look(&run->survivors, &run->recorder))
        TRY(watch(run));
    if (!run->survivors.daemon)
        survivors_warn(&run->recorder);
    return NULL;
}

static void note_status(struct live_run *run, struct front_outcome *outcome)
{
    struct run *row = run_edit(run->recorder.store, run->recorder.run);
    outcome->status = launch_shell_status(run->recorder.target.wait_status);
    row->exit_status = (uint32_t)outcome->status;
    row->has_exit_status = true;
}

struct error *session_run(struct session *session, struct front_outcome *outcome)
{
    AUTO(free_live_run)
    struct live_run run = {.session = session, .exit_watch.descriptor = -1, .finisher = -1};
    struct recorder *recorder = &run.recorder;
    TRY(recorder_open(recorder, session->options, session->store));
    run_edit(session->store, recorder->run)->has_rank = session->rank.is_set;
    run_edit(session->store, recorder->run)->rank = session->rank.number;
    TRY(is_launched(&run) ? launch_program(&run, outcome) : open_source(&run));

    struct error *error = watch(&run);
    uint64_t end = GREATER(exit_watch_clock(&run.exit_watch), recorder->delivered);
    bool saw_whole_program = is_launched(&run) && run.has_exited;
    if (saw_whole_program)
        reap(&run);
    saw_whole_program &= !run.lost_status;
    if (saw_whole_program) {
        note_status(&run, outcome);
        error = error ? error : follow_survivors(&run);
    }
    if (survivors_matter(&run.survivors)) {
        end = clock_now();
        saw_whole_program = false;
        front_expect_interrupt();
    }
    recorder_finish(recorder, end, saw_whole_program ? &recorder->target.usage : NULL);
    if (!error)
        error = write_to_sink(&run, true);
    if (run.finisher >= 0)
        control_answer(dup(run.finisher), error,
                       session->sink->writes_no_file ? "" : session->path);
    /* The end of the recording is not the end of the program. */
    if (is_launched(&run))
        wait_for_program(&run);
    take_signals(&run, false);
    outcome->interrupted = run.is_interrupted;
    error = error ? error : TAKE(run.lost_status);
    if (!error)
        outcome->status = is_launched(&run) ? launch_shell_status(recorder->target.wait_status) : 0;
    else
        outcome->status = STATUS_RECORDER_FAILED;
    return error;
}
