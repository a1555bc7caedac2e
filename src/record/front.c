#include "record/front.h"

#include "base/clock.h"
#include "base/title.h"
#include "record/inherited.h"
#include "record/launch.h"
#include "record/signals.h"
#include "record/witness.h"
#include "source/procfs.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* For a sender that names each process in turn, as timeout(1) and systemd do. */
#define SENDER_PATIENCE (10 * MILLISECOND)
#define ORPHAN_LOOK_PERIOD (20 * MILLISECOND)

/* In memory that the front and the recorder both have. */
struct shared {
    pid_t front;
    _Atomic pid_t program;   /* 0 while there is none */
    _Atomic int owed_signal; /* which came while there was none */
    _Atomic int stop_signal; /* that the program is stopped by, or 0 */
    _Atomic uint64_t stop_seen_at;
    _Atomic bool front_is_stopped; /* for the program's sake */
    _Atomic unsigned ends;         /* of programs */
    bool expects_interrupt;
    _Atomic bool is_done; /* so the rest is valid */
    int fatal_signal;
    struct front_outcome outcome;
    bool has_failed;
    int code;
    char message[16 << 10];
};

struct front {
    struct witness witness;
    pid_t recorder;
    bool has_recorder;
    unsigned ends_seen;
    uint64_t continued_at;
    sigset_t mask;
};

static struct shared *shared;
static int fatal_signal, interrupt;
static bool ends_as_interrupted;

bool front_is_gone(void)
{
    return shared && getppid() != shared->front;
}

static void signal_front(int signal)
{
    if (!front_is_gone())
        kill(shared->front, signal);
}

static int stop_signal_of(pid_t program, int traced_stop)
{
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)program, &info, WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT))
        return 0;
    return !info.si_pid ? traced_stop : info.si_code == CLD_STOPPED ? info.si_status : 0;
}

/* The front may be just about to stop, so one SIGCONT is not enough. */
static void resume_front(void)
{
    shared->stop_signal = 0;
    for (struct timespec moment = clock_timespec(MILLISECOND);
         shared->front_is_stopped && !front_is_gone(); nanosleep(&moment, NULL))
        signal_front(SIGCONT);
}

void front_follow(pid_t program, int traced_stop)
{
    if (!shared)
        return;
    shared->program = program;
    if (shared->owed_signal)
        kill(program, shared->owed_signal);
    shared->owed_signal = 0;
    uint64_t now = clock_now();
    int stop = stop_signal_of(program, traced_stop);
    if (!stop) {
        resume_front();
        return;
    }
    shared->stop_signal = stop;
    shared->stop_seen_at = now;
    if (!shared->front_is_stopped)
        signal_front(SIGCHLD);
}

void front_note_end(int wait_status)
{
    if (!shared)
        return;
    /* The front takes SIGCHLD after any interrupt that came earlier, so it can tell which did. */
    shared->ends++;
    shared->program = 0;
    signal_front(SIGCHLD);
    shared->fatal_signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    resume_front();
}

void front_expect_interrupt(void)
{
    if (shared)
        shared->expects_interrupt = true;
}

static sigset_t only(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

/* Raising a stop signal would discard a SIGCONT that has come since. */
static bool is_continued(void)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGCONT);
}

static void stop_self(int signal)
{
    sigset_t set = only(signal);
    if (is_continued())
        return;
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static void stop_with_program(struct front *front)
{
    if (shared->stop_seen_at <= front->continued_at || is_continued())
        return;
    shared->front_is_stopped = true;
    int signal = shared->stop_signal;
    if (signal) {
        witness_stop(&front->witness);
        stop_self(signal);
        front->continued_at = clock_now();
    }
    shared->front_is_stopped = false;
}

static bool has_reached_program(struct front *front, const siginfo_t *info)
{
    bool is_to_group = witness_saw(&front->witness, info->si_signo, info->si_pid);
    if (!is_to_group && front->witness.pid && info->si_signo < SIGRTMIN) {
        struct timespec patience = clock_timespec(SENDER_PATIENCE);
        nanosleep(&patience, NULL);
        is_to_group = witness_saw(&front->witness, info->si_signo, info->si_pid);
        /* Sent to dwell and then to its group, the two would have been one to the program. */
        sigset_t same = only(info->si_signo);
        if (is_to_group)
            sigtimedwait(&same, NULL, &(struct timespec){0});
    }
    pid_t program = shared->program;
    return is_to_group &&
           (program ? getpgid(program) == getpgrp() : shared->ends != front->ends_seen);
}

static void pass_on(struct front *front, const siginfo_t *info)
{
    if (has_reached_program(front, info))
        return;
    pid_t program = shared->program;
    if (program && info->si_code == SI_QUEUE)
        sigqueue(program, info->si_signo, info->si_value);
    else if (program)
        kill(program, info->si_signo);
    else if (signal_asks_for_end(info->si_signo))
        shared->owed_signal = info->si_signo;
}

static void take_continue(struct front *front, bool is_from_recorder)
{
    bool is_to_front_alone = witness_stayed_stopped(&front->witness);
    pid_t program = shared->program;
    if (program && !is_from_recorder &&
        (is_to_front_alone || (shared->stop_signal && getpgid(program) != getpgrp())))
        kill(program, SIGCONT);
    front->continued_at = clock_now();
}

static void take_signal(struct front *front, const siginfo_t *info)
{
    int signal = info->si_signo;
    bool is_control = signal == SIGUSR1 || signal == SIGUSR2;
    if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) {
        /* The program may have a screen to tidy first, or may not stop at all. */
        if (!has_reached_program(front, info))
            stop_self(signal);
    } else if (signal == SIGCONT) {
        take_continue(front, info->si_pid == front->recorder);
    } else if (signal == SIGCHLD) {
        front->ends_seen = shared->ends;
    } else if (info->si_pid != getpid()) { /* not the SIGPIPE of a message of ours */
        if (signal_asks_for_end(signal))
            interrupt = signal;
        if (front->has_recorder && (is_control || signal_asks_for_end(signal)))
            kill(front->recorder, signal);
        if (!is_control)
            pass_on(front, info);
    }
}

static void take_next_signal(struct front *front, const struct timespec *timeout)
{
    sigset_t all;
    sigfillset(&all);
    siginfo_t info;
    if (sigtimedwait(&all, &info, timeout) > 0)
        take_signal(front, &info);
    stop_with_program(front);
}

static bool is_running(pid_t pid)
{
    AUTO_FREE char *state = procfs_status_text((uint32_t)pid, "State");
    return state && (!strchr(state, 'Z') || procfs_status_number((uint32_t)pid, "Threads") > 1);
}

/* The shell must not take the terminal back while the program uses it. Its status is lost. */
static struct error *outlive_recorder(struct front *front, int status)
{
    AUTO_FREE char *how = WIFSIGNALED(status)
                              ? xformat("died (%s)", strsignal(WTERMSIG(status)))
                              : xformat("ended with status %d", WEXITSTATUS(status));
    pid_t program = shared->program;
    if (!program)
        return error_new("the recorder %s, so the recording is cut short", how);
    fprintf(stderr, "dwell: the recorder %s. The program runs on unrecorded.\n", how);
    struct timespec period = clock_timespec(ORPHAN_LOOK_PERIOD);
    while (is_running(program)) {
        shared->stop_seen_at = clock_now();
        AUTO_FREE char *state = procfs_status_text((uint32_t)program, "State");
        shared->stop_signal = state && strchr(state, 'T') ? SIGTSTP : 0;
        take_next_signal(front, &period);
    }
    return error_new("the recording is cut short, and the program's exit status is not known");
}

static struct error *await_recorder(struct front *front, struct front_outcome *outcome)
{
    int status = 0;
    while (!waitpid(front->recorder, &status, WNOHANG))
        take_next_signal(front, NULL);
    front->has_recorder = false;
    if (!shared->is_done || status)
        return outlive_recorder(front, status);
    *outcome = shared->outcome;
    outcome->interrupted |= interrupt != 0;
    fatal_signal = shared->fatal_signal;
    /* No program was there to die of it, and a shell loop must end all the same. */
    ends_as_interrupted = front->witness.pid && shared->owed_signal && !shared->expects_interrupt;
    if (!shared->has_failed)
        return NULL;
    struct error *error = error_new("%s", shared->message);
    error->code = shared->code;
    return error;
}

static struct error *become_recorder(const struct front_options *options, const struct front *front)
{
    title_set("recorder", NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (front_is_gone())
        _exit(STATUS_RECORDER_FAILED);
    if (front->witness.pid) {
        close(front->witness.socket);
        TRY(launch_reserve(GREATER(options->launches, 1), options->stdout_path,
                           options->stderr_path));
    }
    /* In a group of its own in the same session, it would keep the program's group from being an
     * orphan, and its exit could then bring the program a SIGHUP. */
    setsid();
    inherited_close(options->output, options->report);
    return NULL;
}

static _Noreturn void end_recorder(struct error *error)
{
    launch_end_reserve();
    resume_front();
    if (error) {
        shared->has_failed = true;
        shared->code = error->code;
        snprintf(shared->message, sizeof shared->message, "%s", error->message);
    }
    error_free(error);
    shared->is_done = true;
    exit(0);
}

static void close_front(struct front *front)
{
    witness_end(&front->witness);
    munmap(TAKE(shared), sizeof *shared);
    sigset_t all;
    sigfillset(&all);
    while (sigtimedwait(&all, NULL, &(struct timespec){0}) > 0)
        continue;
    /* A start or stop that comes too late must not cost the program's exit status. */
    sigaddset(&front->mask, SIGUSR1);
    sigaddset(&front->mask, SIGUSR2);
    sigprocmask(SIG_SETMASK, &front->mask, NULL);
}

struct error *front_run(const struct front_options *options,
                        struct error *(*work)(void *context, struct front_outcome *), void *context,
                        struct front_outcome *outcome)
{
    *outcome = (struct front_outcome){.status = STATUS_RECORDER_FAILED};
    inherited_note();
    void *memory =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_errno("cannot start the recorder");
    shared = memory;
    shared->front = getpid();
    shared->outcome = *outcome;
    interrupt = fatal_signal = 0;

    AUTO(close_front) struct front front = {.has_recorder = true};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &front.mask);
    fflush(NULL);
    bool launches = options->command && options->command[0];
    if (launches)
        TRY(witness_start(&front.witness, options->command));
    if ((front.recorder = fork()) < 0)
        return error_errno("cannot start the recorder");
    if (!front.recorder) {
        struct error *error = become_recorder(options, &front);
        end_recorder(error ? error : work(context, &shared->outcome));
    }
    if (launches && !options->more_follow)
        inherited_close(options->output, options->report);
    return await_recorder(&front, outcome);
}

void front_end_as_interrupted(void)
{
    ends_as_interrupted = true;
}

void front_end_by_signal(int status)
{
    int signal = ends_as_interrupted ? interrupt : status == 128 + fatal_signal ? fatal_signal : 0;
    if (!signal)
        return;
    /* A core dump of dwell could take the place of the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    if (signal == fatal_signal)
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t set = only(signal);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    kill(getpid(), signal);
}
