/* What the variables ask for, at load and at exit. A setuid program ignores them. */
#include "internal.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    USUAL_FREQUENCY = 100,
    HIGHEST_FREQUENCY = 4000
};

static char requested_path[PATH_MAX];
static pid_t loader;

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static long number_in(const char *name, long fallback)
{
    const char *text = variable(name);
    long number = text ? plain_strtol(text, NULL, 0) : 0;
    return number > 0 ? number : fallback;
}

static void read_defaults(void)
{
    static struct profiler_session defaults;
    long frequency = number_in("CPUPROFILE_FREQUENCY", USUAL_FREQUENCY);
    const char *source = variable("CPUPROFILE_SOURCE");
    defaults.frequency = frequency < HIGHEST_FREQUENCY ? (uint32_t)frequency : HIGHEST_FREQUENCY;
    defaults.sets_rate = variable("CPUPROFILE_FREQUENCY");
    defaults.is_narrow = sizeof(void *) == sizeof(uint32_t);
    defaults.wall_time = secure_getenv("CPUPROFILE_REALTIME");
    text_append(defaults.source, sizeof defaults.source, source ? source : "auto");
    profile_prepare(&defaults);
    filter_prepare((int)number_in("CPUPROFILE_TIMER_SIGNAL", SIGPROF));
}

static void append_pid(char *path)
{
    text_append(path, PATH_MAX, "_");
    text_append_number(path, PATH_MAX, (uint64_t)getpid());
}

/* Each rank of a job, and each child, gets a file of its own. */
static void choose_path(const char *base)
{
    const char *use_pid = variable("CPUPROFILE_USE_PID");
    bool adds_pid = use_pid && strchr("1tTyY", use_pid[0]);
    const char *label = ".rank-", *rank = variable("PMIX_RANK");
    if (!rank && variable("SLURM_JOB_ID")) {
        label = ".slurmid-";
        rank = variable("SLURM_PROCID");
        adds_pid |= !rank;
    } else if (!rank) {
        rank = variable("PMI_RANK");
    }
    text_append(requested_path, PATH_MAX, base);
    if (rank) {
        text_append(requested_path, PATH_MAX, label);
        text_append(requested_path, PATH_MAX, rank);
    }
    if (adds_pid)
        append_pid(requested_path);
    loader = getpid();
    setenv("CPUPROFILE_USE_PID", "1", true);
}

static void start_or_complain(const char *path)
{
    int saved = errno;
    errno = 0;
    /* Any other failure has been explained already. */
    if (!ProfilerStart(path) && access(path, W_OK) != 0)
        complain("no profile is taken, because this file cannot be written: ", path);
    errno = saved;
}

static void toggle(int signal __attribute__((unused)))
{
    static char path[PATH_MAX];
    static unsigned count;
    if (ProfilingIsEnabledForAllThreads()) {
        ProfilerStop();
        return;
    }
    memcpy(path, requested_path, PATH_MAX);
    if (getpid() != loader)
        append_pid(path);
    text_append(path, PATH_MAX, ".");
    text_append_number(path, PATH_MAX, count++);
    start_or_complain(path);
}

static void listen_for(long signal)
{
    struct sigaction before, action = {.sa_handler = toggle, .sa_flags = SA_RESTART};
    if (signal > INT_MAX || sigaction((int)signal, NULL, &before) != 0 ||
        before.sa_handler != SIG_DFL || sigaction((int)signal, &action, NULL) != 0)
        complain("CPUPROFILESIGNAL is no signal that is free to use: ",
                 variable("CPUPROFILESIGNAL"));
}

static bool is_named_after(const char *path, const char *base)
{
    static char absolute[PATH_MAX];
    text_append_absolute(absolute, sizeof absolute, base);
    size_t length = strlen(absolute);
    return strncmp(path, absolute, length) == 0 && strchr("._", path[length]);
}

__attribute__((constructor)) static void at_load(void)
{
    int saved = errno;
    spawn_prepare();
    read_defaults();
    const char *running = profile_resume(), *base = variable("CPUPROFILE");
    if (base) {
        choose_path(base);
        if (variable("CPUPROFILESIGNAL"))
            listen_for(number_in("CPUPROFILESIGNAL", 0));
        else if (!running || !is_named_after(running, base))
            start_or_complain(requested_path);
    }
    errno = saved;
}

__attribute__((destructor)) static void at_exit(void)
{
    ProfilerStop();
}
