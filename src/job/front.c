#include "job/front.h"

#include "base/clock.h"
#include "base/system/title.h"
#include "job/inherited.h"
#include "job/launch.h"
#include "job/relay.h"
#include "job/signals.h"
#include "process/procfs.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORPHAN_LOOK_PERIOD (20 * MILLISECOND)
#define DISPLAY_LOOK_PERIOD (5 * MILLISECOND)
#define DISPLAY_PATIENCE (3 * SECOND)

/* In memory that the front and the recorder both have. */
struct shared {
    pid_t front;
    struct program_state program;
    bool expects_interrupt;
    _Atomic bool is_done; /* so the rest is valid */
    int fatal_signal;
    struct front_outcome outcome;
    bool has_failed;
    int code;
    char message[16 << 10];
};

struct front {
    struct relay relay;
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

/* The front may be just about to stop, so one SIGCONT is not enough. */
static void resume_front(void)
{
    shared->program.stop_signal = 0;
    for (struct timespec moment = clock_timespec(MILLISECOND);
         shared->program.front_is_stopped && !front_is_gone(); nanosleep(&moment, NULL))
        signal_front(SIGCONT);
}

void front_follow(pid_t program)
{
    if (!shared)
        return;
    shared->program.pid = program;
    if (shared->program.owed_signal)
        kill(program, shared->program.owed_signal);
    shared->program.owed_signal = 0;
    uint64_t now = clock_now();
    bool leads_group = getpgid(program) == program;
    int stop = launch_stop_signal(program);
    if (!stop) {
        resume_front();
        /* Nothing tells the front when the shell gives its job the terminal. */
        if (leads_group)
            signal_front(SIGCHLD);
        return;
    }
    shared->program.stop_signal = stop;
    shared->program.stop_seen_at = now;
    if (!shared->program.front_is_stopped)
        signal_front(SIGCHLD);
}

void front_note_end(int wait_status)
{
    if (!shared)
        return;
    /* The front takes SIGCHLD after any interrupt that came earlier, so it can tell which did. */
    shared->program.ends++;
    shared->program.pid = 0;
    signal_front(SIGCHLD);
    shared->fatal_signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    resume_front();
}

void front_expect_interrupt(void)
{
    if (shared)
        shared->expects_interrupt = true;
}

/* The shell must not take the terminal back while the program uses it. Its status is lost. */
static struct error *outlive_recorder(struct front *front, int status)
{
    AUTO_FREE char *how = WIFSIGNALED(status)
                              ? xformat("died (%s)", strsignal(WTERMSIG(status)))
                              : xformat("ended with status %d", WEXITSTATUS(status));
    pid_t program = shared->program.pid;
    if (!program)
        return error_new("the recorder %s, so the recording is cut short", how);
    fprintf(stderr, "dwell: the recorder %s. The program runs on unrecorded.\n", how);
    struct timespec period = clock_timespec(ORPHAN_LOOK_PERIOD);
    while (!launch_orphan_has_ended(program)) {
        shared->program.stop_seen_at = clock_now();
        AUTO_FREE char *state = procfs_status_text((uint32_t)program, "State");
        shared->program.stop_signal = state && strchr(state, 'T') ? SIGTSTP : 0;
        relay_next(&front->relay, &period);
    }
    return error_new("the recording is cut short, and the program's exit status is not known");
}

static struct error *await_recorder(struct front *front, struct front_outcome *outcome)
{
    int status = 0;
    while (!waitpid(front->relay.recorder, &status, WNOHANG))
        relay_next(&front->relay, NULL);
    front->relay.recorder = 0;
    interrupt = front->relay.interrupt;
    if (!shared->is_done || status)
        return outlive_recorder(front, status);
    *outcome = shared->outcome;
    outcome->interrupted |= interrupt != 0;
    fatal_signal = shared->fatal_signal;
    /* No program was there to die of it, and a shell loop must end all the same. */
    ends_as_interrupted =
        front->relay.witness.pid && shared->program.owed_signal && !shared->expects_interrupt;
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
    if (front->relay.witness.pid) {
        close(front->relay.witness.socket);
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
    launch_end_launcher();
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

/* What is left to show may wait for a slow reader, but not after an interrupt. */
static void await_display(struct relay *relay)
{
    struct timespec period = clock_timespec(DISPLAY_LOOK_PERIOD);
    for (uint64_t end = UINT64_MAX; !display_finish(relay->display) && clock_now() < end;) {
        relay_next(relay, &period);
        if (relay->interrupt)
            end = LESSER(end, clock_now() + DISPLAY_PATIENCE);
    }
}

static void close_front(struct front *front)
{
    terminal_close(&front->relay.terminal);
    witness_end(&front->relay.witness);
    munmap(TAKE(shared), sizeof *shared);
    signals_release(&front->mask);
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

    AUTO(close_front)
    struct front front = {.relay = {.program = &shared->program, .terminal = terminal_new()}};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &front.mask);
    fflush(NULL);
    bool launches = options->command && options->command[0];
    if (launches)
        TRY(witness_start(&front.relay.witness, options->command));
    if ((front.relay.recorder = fork()) < 0)
        return error_errno("cannot start the recorder");
    if (!front.relay.recorder) {
        struct error *error = become_recorder(options, &front);
        end_recorder(error ? error : work(context, &shared->outcome));
    }
    if (launches && !options->more_follow)
        inherited_close(options->output, options->report);
    if (!options->display)
        return await_recorder(&front, outcome);

    front.relay.display = options->display;
    front.relay.terminal.is_contested = true;
    front.relay.terminal.patience_ns = SECOND;
    AUTO_ERROR struct error *display_error = display_start(options->display);
    struct error *error = await_recorder(&front, outcome);
    await_display(&front.relay);
    return error ? error : TAKE(display_error);
}

void front_end_as_interrupted(void)
{
    ends_as_interrupted = true;
}

void front_end_like(int wait_status)
{
    fatal_signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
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
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    kill(getpid(), signal);
}
