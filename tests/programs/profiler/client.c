/* Uses the interface of gperftools' profiler. Usage: client SCENE [PATH] */
#define _GNU_SOURCE
#include "workloads/truth.h"

#include <errno.h>
#include <fcntl.h>
#include <gperftools/profiler.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int faults;
static char *program, *path;

#define EXPECT(condition)                                                                          \
    ((condition) ? 0 : (faults++, printf("line %d: %s (%m)\n", __LINE__, #condition)))

#define WORK(name)                                                                                 \
    REAL void name(int milliseconds)                                                               \
    {                                                                                              \
        for (uint64_t end = cpu_ns() + milliseconds * MS; cpu_ns() < end;)                         \
            SPIN(100000);                                                                          \
    }

WORK(outside)
WORK(first)
WORK(second)

static void plain(void)
{
    first(300);
    second(100);
}

static void api(void)
{
    struct ProfilerState state;
    struct stat file;
    outside(30);
    EXPECT(!ProfilerStart("/nonexistent/profile") && !ProfilingIsEnabledForAllThreads());
    EXPECT(ProfilerStart(path) && ProfilingIsEnabledForAllThreads());
    EXPECT(!ProfilerStart("refused.prof") && access("refused.prof", F_OK) != 0);
    ProfilerRegisterThread();
    ProfilerDisable();
    first(200);
    ProfilerEnable();
    ProfilerFlush();
    EXPECT(stat(path, &file) == 0 && file.st_size > 200);
    ProfilerGetCurrentState(&state);
    EXPECT(state.enabled && !strcmp(state.profile_name, path) &&
           time(NULL) - state.start_time < 200);
    EXPECT(state.samples_gathered >= 10 && state.samples_gathered <= 30);
    ProfilerStop();
    ProfilerStop();
    ProfilerGetCurrentState(&state);
    EXPECT(!state.enabled && !state.profile_name[0] && !state.samples_gathered);
    outside(30);
    EXPECT(ProfilerStartWithOptions("again.prof", NULL));
    second(100);
}

static void start_or_stop(int signal)
{
    if (signal == SIGUSR1)
        EXPECT(ProfilerStart(path));
    else
        ProfilerStop();
}

/* The stack has room for the kernel's signal frame, and 2 KB more. */
static void handlers(void)
{
    static char memory[1 << 16];
    size_t size = (size_t)sysconf(_SC_MINSIGSTKSZ) + 2048, guard = sizeof memory - size;
    struct sigaction action = {.sa_handler = start_or_stop, .sa_flags = SA_ONSTACK};
    sigaltstack(&(stack_t){.ss_sp = memory + guard, .ss_size = size}, NULL);
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    outside(30);
    raise(SIGUSR1);
    first(200);
    raise(SIGUSR2);
    outside(30);
    EXPECT(memory[0] == 0 && !memcmp(memory, memory + 1, guard - 1));
}

static void count_signal(int signal)
{
    faults += signal != 0;
}

static void unseen(void)
{
    signal(SIGCHLD, count_signal);
    int lowest = dup(0);
    close(lowest);
    EXPECT(ProfilerStart(path));
    EXPECT(dup(0) == lowest);
    EXPECT(wait(NULL) < 0 && errno == ECHILD);
    first(100);
    ProfilerStop();
    EXPECT(poll(NULL, 0, 50) == 0);
    EXPECT(wait(NULL) < 0 && errno == ECHILD);
}

static void adopter(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    unseen();
    EXPECT(waitpid(-1, NULL, __WALL | WNOHANG) < 0 && errno == ECHILD);
}

static void *masked_work(void *unused)
{
    second(200);
    return unused;
}

static void daemon_like(void)
{
    sigset_t all;
    pthread_t worker;
    struct stat file;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    EXPECT(ProfilerStart(path));
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        close(descriptor);
    int own = open("own.txt", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    EXPECT(chdir("/") == 0);
    pthread_create(&worker, NULL, masked_work, NULL);
    pthread_join(worker, NULL);
    ProfilerStop();
    EXPECT(fstat(own, &file) == 0 && file.st_size == 0);
}

static void forks(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        second(600);
        exit(0);
    }
    first(200);
    EXPECT(wait(&status) == child && status == 0);
    EXPECT(wait(NULL) < 0 && errno == ECHILD);
    printf("child %d\n", child);
}

static void spawns(void)
{
    char command[4096];
    snprintf(command, sizeof command, "%s plain", program);
    EXPECT(system(command) == 0);
    outside(100);
}

static void execs(void)
{
    outside(100);
    execl(program, program, "plain", NULL);
}

static void killed(void)
{
    first(300);
    raise(SIGKILL);
}

static void sleeps(void)
{
    first(100);
    EXPECT(poll(NULL, 0, 300) == 0);
}

static void toggles(void)
{
    outside(30);
    raise(SIGUSR2);
    first(100);
    raise(SIGUSR2);
    outside(30);
    raise(SIGUSR2);
    second(100);
}

static __thread volatile int is_wanted;

static int filter(void *argument)
{
    return is_wanted && argument == &faults;
}

static void filters(void)
{
    EXPECT(ProfilerStartWithOptions(path, &(struct ProfilerOptions){filter, &faults}));
    for (int turn = 0; turn < 2; turn++) {
        is_wanted = 1;
        first(150);
        is_wanted = 0;
        second(100);
    }
}

static void *interrupted[8];
static int interrupted_depth;

static void trace_interrupted(int signal, siginfo_t *information, void *context)
{
    interrupted_depth = ProfilerGetStackTrace(interrupted, 8, 0, context);
    (void)signal, (void)information;
}

REAL void traces(void)
{
    void *frames[8];
    EXPECT(ProfilerGetStackTrace(frames, 2, 0, NULL) == 2);
    EXPECT(frames[1] == __builtin_return_address(0));
    EXPECT(ProfilerGetStackTrace(frames, 1, 1, NULL) == 1);
    EXPECT(frames[0] == __builtin_return_address(0));
    sigaction(SIGUSR1,
              &(struct sigaction){.sa_sigaction = trace_interrupted, .sa_flags = SA_SIGINFO}, NULL);
    raise(SIGUSR1);
    int found = 0;
    for (int i = 0; i < interrupted_depth; i++) {
        found += interrupted[i] == __builtin_return_address(0);
        EXPECT((uintptr_t)interrupted[i] - (uintptr_t)trace_interrupted > 40);
    }
    EXPECT(found == 1);
}

int main(int count, char **given)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"plain", plain},   {"api", api},         {"handlers", handlers},
                  {"unseen", unseen}, {"adopter", adopter}, {"daemon", daemon_like},
                  {"forks", forks},   {"spawns", spawns},   {"execs", execs},
                  {"killed", killed}, {"sleeps", sleeps},   {"toggles", toggles},
                  {"traces", traces}, {"filters", filters}};
    program = given[0];
    path = count > 2 ? given[2] : NULL;
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (!strcmp(scenes[i].name, given[1])) {
            scenes[i].play();
            return faults != 0;
        }
    return 2;
}
