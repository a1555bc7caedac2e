#include "symbols/download.h"

#include "base/clock.h"
#include "base/system/library.h"
#include "base/system/progress.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUGINFOD_FUNCTIONS(each)                                                                 \
    each(debuginfod_begin) each(debuginfod_end) each(debuginfod_find_debuginfo)                    \
        each(debuginfod_set_progressfn) each(debuginfod_get_url)
LAZY_LIBRARY(client, SONAME_DEBUGINFOD, DEBUGINFOD_FUNCTIONS)

/* DEBUGINFOD_TIMEOUT is the time to send this much. The client's own default is 90 s, for each of
 * three attempts. */
enum {
    LEAST_BYTES = 100 << 10,
    DEFAULT_TIMEOUT_S = 5,
};

struct outage {
    char reason[256]; /* why the servers are asked no more, or "" */
    bool was_told;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_fetching;
/* The lock guards these. */
static struct outage *outage = &(struct outage){0};
static uint64_t progress_ns;
static long progress_bytes;

/* Each run of a comparison is recorded by a process of its own, and only the first is to wait. */
__attribute__((constructor)) static void share_outage(void)
{
    void *shared = getenv("DEBUGINFOD_URLS") ? mmap(NULL, sizeof *outage, PROT_READ | PROT_WRITE,
                                                    MAP_SHARED | MAP_ANONYMOUS, -1, 0)
                                             : MAP_FAILED;
    outage = shared == MAP_FAILED ? outage : shared;
}

void show_debug_info_progress(void)
{
    progress_show(is_fetching ? "Waiting for debuginfod; Ctrl-C stops it"
                              : "Reading debug information");
}

/* The recorder keeps these blocked, and reads none while it waits for names. */
static bool is_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
           sigismember(&pending, SIGQUIT);
}

/* The client calls this at least once a second. Until a server has answered, `done` is no size. */
static int should_cancel(debuginfod_client *session, long done, long total)
{
    (void)total;
    if (*outage->reason)
        return true;
    if (client.debuginfod_get_url(session) && done - progress_bytes >= LEAST_BYTES) {
        progress_bytes = done;
        progress_ns = clock_now();
    }
    const char *setting = getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
    long timeout = setting ? strtol(setting, NULL, 10) : DEFAULT_TIMEOUT_S;
    if (is_interrupted())
        snprintf(outage->reason, sizeof outage->reason, "it was interrupted");
    else if (timeout > 0 && (clock_now() - progress_ns) / SECOND >= (uint64_t)timeout)
        snprintf(outage->reason, sizeof outage->reason,
                 "a server in DEBUGINFOD_URLS did not answer, or stalled, for %ld s; "
                 "DEBUGINFOD_TIMEOUT=SECONDS waits longer",
                 timeout);
    if (gettid() == getpid())
        show_debug_info_progress();
    return *outage->reason != '\0';
}

static struct error *fetch(const char *build_id, char **path)
{
    TRY(client_load());
    debuginfod_client *session = client.debuginfod_begin();
    if (!session)
        return error_new("its client cannot start");
    client.debuginfod_set_progressfn(session, should_cancel);
    progress_ns = clock_now();
    progress_bytes = 0;
    int result = client.debuginfod_find_debuginfo(session, (const uint8_t *)build_id, 0, path);
    AUTO_CLOSE int descriptor = result;
    client.debuginfod_end(session);
    return descriptor >= 0 || result == -ENOENT ? NULL : error_new("%s", strerror(-result));
}

/* The client cannot be asked for its cache alone, and has no call that says where that is. */
static char *path_in_cache(const char *build_id)
{
    const char *chosen = getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR), *shared = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME") ?: "";
    AUTO_FREE char *old = xformat("%s/.debuginfod_client_cache", home);
    if (chosen || !access(old, F_OK))
        return xformat("%s/%s/debuginfo", chosen ? chosen : old, build_id);
    return shared ? xformat("%s/debuginfod_client/%s/debuginfo", shared, build_id)
                  : xformat("%s/.cache/debuginfod_client/%s/debuginfo", home, build_id);
}

/* With elfutils 0.188 a cancelled request leaves an empty file, which for ten minutes means that
 * no server has one. */
static char *ask(const char *build_id)
{
    AUTO_FREE char *cached = path_in_cache(build_id);
    struct stat status;
    if (*outage->reason)
        return !stat(cached, &status) && status.st_size ? TAKE(cached) : NULL;
    char *path = NULL;
    is_fetching = true;
    AUTO_ERROR struct error *error = fetch(build_id, &path);
    is_fetching = false;
    if (*outage->reason && !lstat(cached, &status) && S_ISREG(status.st_mode) && !status.st_size)
        unlink(cached);
    if (error && !*outage->reason)
        snprintf(outage->reason, sizeof outage->reason, "%s", error->message);
    return path;
}

char *download_debug_file(const char *build_id, struct strings *warnings)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !servers[strspn(servers, " ")] || !*build_id ||
        build_id[strspn(build_id, "0123456789abcdef")])
        return NULL;
    /* Ctrl-C first ends the transfer, also where a handler would swallow it, as in the shell. */
    sigset_t interrupt, before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &before);
    pthread_mutex_lock(&lock);
    char *path = ask(build_id);
    if (*outage->reason && !path)
        vector_push(warnings,
                    xformat("debug files from debuginfod are missing: %s", outage->reason));
    pthread_mutex_unlock(&lock);
    if (gettid() == getpid())
        progress_end();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return path;
}

void download_report_failure(void)
{
    /* Another thread holds the lock for as long as its transfer lasts. */
    if (pthread_mutex_trylock(&lock))
        return;
    if (*outage->reason && !outage->was_told)
        fprintf(stderr, "dwell: going on without debuginfod: %s\n", outage->reason);
    outage->was_told |= *outage->reason;
    pthread_mutex_unlock(&lock);
}
