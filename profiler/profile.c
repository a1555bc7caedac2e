/* The one profile of this process, and the calls that steer it. Each process has a recorder of its
 * own, so that a child goes on being profiled when its parent ends. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static atomic_flag busy = ATOMIC_FLAG_INIT;
static _Atomic pid_t profiled;
static bool is_inherited; /* from a fork or an exec, so that it gives way to a start */
static struct profiler_session defaults, session;
static struct ProfilerOptions options;
static char family_path[sizeof session.path]; /* without the suffix of a forked child */

struct saved_thread_context {
    sigset_t signals;
    int cancellation, error;
};

/* With signals blocked, no handler can come for the lock on the thread that holds it. */
static void enter(struct saved_thread_context *visit)
{
    const struct timespec moment = {.tv_nsec = 1000000};
    sigset_t all;
    sigfillset(&all);
    visit->error = errno;
    pthread_sigmask(SIG_SETMASK, &all, &visit->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit->cancellation);
    while (atomic_flag_test_and_set(&busy))
        nanosleep(&moment, NULL);
}

static void leave(const struct saved_thread_context *visit)
{
    atomic_flag_clear(&busy);
    pthread_setcancelstate(visit->cancellation, NULL);
    pthread_sigmask(SIG_SETMASK, &visit->signals, NULL);
    errno = visit->error;
}

static bool is_running(void)
{
    return profiled == getpid();
}

static int send_request(enum profiler_verb verb)
{
    static struct profiler_request request;
    request.verb = verb;
    return link_send(&request, verb == PROFILER_START ? &session : NULL);
}

static void forget(void)
{
    filter_stop();
    spawn_collect();
    profiled = 0;
}

/* Notices a recorder that has died. */
static void ask(enum profiler_verb verb)
{
    if (is_running() && !link_receive(send_request(verb), &session) && errno == ECONNREFUSED)
        forget();
}

static void stop(void)
{
    if (!is_running())
        return;
    filter_stop();
    if (link_receive(send_request(PROFILER_STOP), &session) && session.trouble[0])
        complain("the profile is not whole: ", session.trouble);
    forget();
}

/* A forked child does not wait: most of them are about to exec or exit. */
static bool launch(int output)
{
    link_name_socket();
    int listener = link_listen();
    if (listener < 0 && !session.forked)
        complain("cannot make a socket for the recorder: ", describe_errno(errno));
    if (listener < 0)
        return false;
    bool spawned = spawn_recorder(listener, output, session.forked);
    close(listener);
    int connection = spawned ? send_request(PROFILER_START) : -1;
    if (!session.forked)
        return link_receive(connection, NULL);
    return connection >= 0 && close(connection) == 0;
}

static bool start(void)
{
    int output = open(session.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (output < 0)
        return false;
    session.start_time = time(NULL);
    session.samples = 0;
    profiled = launch(output) ? getpid() : 0;
    is_inherited = session.forked;
    close(output);
    if (is_running() && session.filtered && !filter_start(&options, session.frequency)) {
        complain("cannot make a timer for filter_in_thread: ", describe_errno(errno));
        stop();
    }
    if (!is_running())
        forget();
    return is_running();
}

int ProfilerStartWithOptions(const char *path, const struct ProfilerOptions *given)
{
    struct saved_thread_context visit;
    enter(&visit);
    if (is_inherited)
        stop();
    ask(PROFILER_ASK);
    bool started = false;
    if (!is_running() && path) {
        session = defaults;
        options = given ? *given : (struct ProfilerOptions){0};
        session.filtered = options.filter_in_thread;
        text_append(session.name, sizeof session.name, path);
        if (text_append_absolute(session.path, sizeof session.path, path)) {
            memcpy(family_path, session.path, sizeof family_path);
            started = start();
        } else {
            errno = ENAMETOOLONG;
        }
        if (!started)
            visit.error = errno;
    }
    leave(&visit);
    return started;
}

int ProfilerStart(const char *path)
{
    return ProfilerStartWithOptions(path, NULL);
}

void ProfilerStop(void)
{
    struct saved_thread_context visit;
    if (!is_running())
        return;
    enter(&visit);
    stop();
    leave(&visit);
}

void ProfilerFlush(void)
{
    struct saved_thread_context visit;
    if (!is_running())
        return;
    enter(&visit);
    ask(PROFILER_FLUSH);
    leave(&visit);
}

void ProfilerGetCurrentState(struct ProfilerState *state)
{
    struct saved_thread_context visit;
    memset(state, 0, sizeof *state);
    if (!is_running())
        return;
    enter(&visit);
    ask(PROFILER_ASK);
    if (is_running()) {
        state->enabled = true;
        state->start_time = (time_t)session.start_time;
        state->samples_gathered = (int)session.samples;
        text_append(state->profile_name, sizeof state->profile_name, session.name);
    }
    leave(&visit);
}

int ProfilingIsEnabledForAllThreads(void)
{
    return is_running();
}

void ProfilerEnable(void)
{
}

void ProfilerDisable(void)
{
}

void ProfilerRegisterThread(void)
{
}

static void start_in_child(void)
{
    struct saved_thread_context visit;
    atomic_flag_clear(&busy);
    if (!profiled)
        return;
    enter(&visit);
    forget();
    session.forked = true;
    memcpy(session.path, family_path, sizeof session.path);
    if (strncmp(family_path, "/dev/", strlen("/dev/")) != 0 &&
        text_append(session.path, sizeof session.path, "_") &&
        text_append_number(session.path, sizeof session.path, (uint64_t)getpid())) {
        session.name[0] = '\0';
        text_append(session.name, sizeof session.name, session.path);
        start();
    }
    leave(&visit);
}

void profile_prepare(const struct profiler_session *settings)
{
    defaults = *settings;
    register_atfork(NULL, NULL, start_in_child, NULL);
}

const char *profile_resume(void)
{
    link_name_socket();
    if (!link_receive(send_request(PROFILER_ASK), &session))
        return NULL;
    profiled = getpid();
    is_inherited = true;
    session.filtered = false;
    memcpy(family_path, session.path, sizeof family_path);
    char *suffix = strrchr(family_path, '_');
    if (session.forked && suffix)
        *suffix = '\0';
    return session.path;
}
