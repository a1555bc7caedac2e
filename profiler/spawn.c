/* Starts the recorder so that the program never learns of it.
 *
 * A child without an exit signal is hidden from wait() and sends no SIGCHLD, but exec would give it
 * one. So such a child, the keeper, starts the recorder and leaves it an orphan. Where orphans come
 * back to the program, as to a container's first process, the keeper stays and reaps it instead.
 * Both share the program's memory, which costs nothing however large that is, so they make only raw
 * system calls. */
#include "internal.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_SIZE = 64 << 10,
    CLOSE_RANGE = 436, /* on every architecture; older headers lack it */
    KERNEL_SIGNALS = 64,
    KERNEL_SET_SIZE = KERNEL_SIGNALS / 8,
};

/* Lies in a mapping of its own, since a keeper may outlive the next start. */
struct recorder_launch {
    int listener, output;
    bool quiet, keeper_stays;
    pid_t keeper;
    int failure;
    _Atomic int recorder; /* 0 until it is known; -1 for none */
    _Alignas(16) char keeper_stack[STACK_SIZE];
    char recorder_stack[STACK_SIZE];
};

static const char *const passed_variables[] = {"HOME", "PATH", "TMPDIR", "LD_LIBRARY_PATH"};
static char *environment[sizeof passed_variables / sizeof *passed_variables + 1];
static char program[PATH_MAX];
static struct recorder_launch *lasting;

static void find_program(void)
{
    static const char *const places[] = {"/dwell", "/../dwell", ("/" DWELL_FROM_LIBRARY)};
    Dl_info library;
    static char resolved[PATH_MAX];
    char *path = dladdr(program, &library) ? realpath(library.dli_fname, resolved) : NULL;
    const char *folder = path ? dirname(path) : "";
    for (size_t i = 0; path && i < sizeof places / sizeof *places; i++) {
        program[0] = '\0';
        text_append(program, sizeof program, folder);
        text_append(program, sizeof program, places[i]);
        int entry = open(program, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (entry >= 0)
            close(entry);
        else if (errno == ENOTDIR)
            break;
    }
}

void spawn_prepare(void)
{
    find_program();
    char **next = environment;
    for (size_t i = 0; i < sizeof passed_variables / sizeof *passed_variables; i++) {
        const char *value = secure_getenv(passed_variables[i]);
        if (value && asprintf(next, "%s=%s", passed_variables[i], value) >= 0)
            next++;
    }
    *next = NULL;
}

static void close_from(int first)
{
    if (syscall(CLOSE_RANGE, first, ~0U, 0) != 0) /* before Linux 5.9 */
        for (long descriptor = first, end = sysconf(_SC_OPEN_MAX); descriptor < end; descriptor++)
            syscall(SYS_close, descriptor);
}

static long copy_above(long descriptor)
{
    return syscall(SYS_fcntl, descriptor, F_DUPFD, PROFILER_OUTPUT + 1);
}

static int become_recorder(void *argument)
{
    struct recorder_launch *launch = argument;
    long listener = copy_above(launch->listener), output = copy_above(launch->output);
    long nothing = copy_above(syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR | O_CLOEXEC));
    bool has_errors = !launch->quiet && syscall(SYS_fcntl, STDERR_FILENO, F_GETFD) == 0;
    syscall(SYS_dup3, nothing, STDIN_FILENO, 0);
    syscall(SYS_dup3, nothing, STDOUT_FILENO, 0);
    if (!has_errors)
        syscall(SYS_dup3, nothing, STDERR_FILENO, 0);
    syscall(SYS_dup3, listener, PROFILER_LISTENER, 0);
    syscall(SYS_dup3, output, PROFILER_OUTPUT, 0);
    close_from(PROFILER_OUTPUT + 1);

    uint64_t no_signals = 0;
    char *arguments[] = {"dwell", "libprofiler", NULL};
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &no_signals, NULL, KERNEL_SET_SIZE);
    syscall(SYS_execve, program, arguments, environment);
    launch->failure = errno;
    return 1;
}

static int keep(void *argument)
{
    struct recorder_launch *launch = argument;
    static const uint64_t default_action[4];
    syscall(SYS_setsid);
    for (int signal = 1; signal <= KERNEL_SIGNALS; signal++)
        if (signal != SIGKILL && signal != SIGSTOP)
            syscall(SYS_rt_sigaction, signal, default_action, NULL, KERNEL_SET_SIZE);
    int recorder = clone(become_recorder, launch->recorder_stack + STACK_SIZE,
                         CLONE_VM | CLONE_VFORK | SIGCHLD, launch);
    if (recorder < 0)
        launch->failure = errno;
    close_from(0);

    /* From here on the program runs again, so no call may fail and set its errno. */
    launch->recorder = recorder;
    syscall(SYS_futex, &launch->recorder, FUTEX_WAKE_PRIVATE, 1);
    if (recorder > 0 && (launch->keeper_stays || launch->failure))
        syscall(SYS_wait4, recorder, NULL, 0, NULL);
    return 0;
}

static bool keeper_has_ended(const struct recorder_launch *launch, int options)
{
    return syscall(SYS_wait4, launch->keeper, NULL, __WCLONE | options, NULL) != 0;
}

static bool adopts_orphans(void)
{
    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return is_subreaper || getpid() == 1;
}

static void start_keeper(struct recorder_launch *launch)
{
    const struct timespec moment = {.tv_nsec = 10000000};
    launch->keeper = clone(keep, launch->keeper_stack + STACK_SIZE, CLONE_VM, launch);
    if (launch->keeper < 0)
        launch->failure = errno;
    while (launch->keeper > 0 && !launch->recorder && !keeper_has_ended(launch, WNOHANG))
        syscall(SYS_futex, &launch->recorder, FUTEX_WAIT_PRIVATE, 0, &moment);
    if (!launch->recorder && !launch->failure)
        launch->failure = ESRCH;
}

static void release(struct recorder_launch *launch)
{
    if (launch->keeper > 0)
        keeper_has_ended(launch, 0);
    munmap(launch, sizeof *launch);
}

bool spawn_recorder(int listener, int output, bool quiet)
{
    struct recorder_launch *launch =
        mmap(NULL, sizeof *launch, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int failure = errno;
    if (launch != MAP_FAILED) {
        launch->listener = listener;
        launch->output = output;
        launch->quiet = quiet;
        launch->keeper_stays = adopts_orphans();
        start_keeper(launch);
        failure = launch->failure;
        if (!failure) /* Yama lets only ancestors trace, unless they are named */
            prctl(PR_SET_PTRACER, (long)launch->recorder);
        if (!failure && launch->keeper_stays)
            lasting = launch;
        else
            release(launch);
    }
    if (failure == ENOENT && !quiet)
        complain("cannot profile without the program ", program);
    else if (failure && !quiet)
        complain("cannot start the recorder: ", describe_errno(failure));
    return !failure;
}

void spawn_collect(void)
{
    const struct timespec moment = {.tv_nsec = 1000000};
    for (int tries = 0; lasting && tries < 1000; tries++) {
        if (keeper_has_ended(lasting, WNOHANG)) {
            munmap(lasting, sizeof *lasting);
            break;
        }
        nanosleep(&moment, NULL);
    }
    lasting = NULL;
}
