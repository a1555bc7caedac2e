#include "job/inherited.h"

#include "base/vector.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    bool noted;
    sigset_t mask;
    struct sigaction on_child;
    struct rlimit descriptor_limit;
    struct VECTOR(int) descriptors;
} inherited;

static void note_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        /* All that dwell opens itself has FD_CLOEXEC. */
        if (*entry->d_name != '.' && descriptor != STDERR_FILENO && !fcntl(descriptor, F_GETFD))
            vector_push(&inherited.descriptors, descriptor);
    }
    closedir(folder);
}

/* Otherwise a file of dwell's could take the number of standard error, and get its messages. */
static void fill_standard_descriptors(void)
{
    int filler;
    do
        filler = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (filler >= 0 && filler <= STDERR_FILENO);
    auto_close(&filler);
}

void inherited_note(void)
{
    if (inherited.noted)
        return;
    inherited.noted = true;
    sigprocmask(SIG_BLOCK, NULL, &inherited.mask);
    /* Were SIGCHLD ignored, the kernel would discard the exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);
    getrlimit(RLIMIT_NOFILE, &inherited.descriptor_limit);
    rlim_t most = inherited.descriptor_limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    note_descriptors();
    fill_standard_descriptors();
}

void inherited_restore(void)
{
    setrlimit(RLIMIT_NOFILE, &inherited.descriptor_limit);
    sigaction(SIGCHLD, &inherited.on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
}

static bool leads_to(int descriptor, const char *path)
{
    struct stat named, own;
    if (path && !strcmp(path, "-"))
        return descriptor == STDOUT_FILENO;
    return path && !stat(path, &named) && !fstat(descriptor, &own) && named.st_dev == own.st_dev &&
           named.st_ino == own.st_ino;
}

/* A lock of fcntl() outlasts an exec but not a fork, so dwell holds it for the program. */
static bool is_locked_by_us(int descriptor)
{
    struct flock lock = {.l_type = F_WRLCK};
    return !fcntl(descriptor, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK &&
           lock.l_pid == getpid();
}

void inherited_close(const char *output, const char *report)
{
    vector_for_each (descriptor, &inherited.descriptors)
        if (!leads_to(*descriptor, output) && !leads_to(*descriptor, report) &&
            !is_locked_by_us(*descriptor))
            close(*descriptor);
    vector_free(&inherited.descriptors);
    fill_standard_descriptors();
}
