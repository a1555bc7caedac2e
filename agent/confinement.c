/* Where a program confines itself, the agent gives way: it returns address space, and keeps the
 * loaders of later programs from looking for it where it cannot be found. */
#include "channel.h"
#include "real.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

static void fit_to_limit(int resource, const struct rlimit64 *limit)
{
    if (limit && (resource == RLIMIT_AS || resource == RLIMIT_DATA))
        channel_fit(limit->rlim_cur);
}

EXPORT int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit)
{
    int result = REAL(setrlimit64)(resource, limit);
    fit_to_limit(resource, result ? NULL : limit);
    return result;
}

EXPORT int prlimit64(pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *limit,
                     struct rlimit64 *before)
{
    int result = REAL(prlimit64)(pid, resource, limit, before);
    fit_to_limit(resource, result || (pid && (uint32_t)pid != channel_pid()) ? NULL : limit);
    return result;
}

/* The headers turn these two names into the ones above, which take the same on a 64-bit machine. */
EXPORT __typeof__(setrlimit64) short_setrlimit __asm__("setrlimit")
    __attribute__((alias("setrlimit64"), nothrow, leaf, nonnull(2)));
EXPORT __typeof__(prlimit64) short_prlimit __asm__("prlimit")
    __attribute__((alias("prlimit64"), nothrow, leaf));

/* It would fill all of the agent's memory, or fail for the limit on locked memory. */
EXPORT int mlockall(int flags)
{
    if (flags & MCL_CURRENT)
        channel_fit(0);
    return REAL(mlockall)(flags);
}

/* Blanks the agent's entry where it stands, since a program may have kept pointers to its
 * environment. The loader takes colons for separators. */
static int leave_preloads_if(bool leaves, int result)
{
    char *list = leaves && result == 0 ? getenv("LD_PRELOAD") : NULL;
    while (list && *list) {
        size_t length = strcspn(list, ": ");
        if (memmem(list, length, AGENT_PRELOAD_FOLDER, strlen(AGENT_PRELOAD_FOLDER)))
            memset(list, ':', length);
        list += length + (list[length] != '\0');
    }
    return result;
}

/* A program that runs as another user could not open the recorder's memory anyway. */
static bool is_other_user(uid_t user)
{
    return user != (uid_t)-1 && user != getauxval(AT_EUID);
}

EXPORT int setuid(uid_t user)
{
    return leave_preloads_if(is_other_user(user), REAL(setuid)(user));
}

EXPORT int setreuid(uid_t real, uid_t effective)
{
    return leave_preloads_if(is_other_user(real), REAL(setreuid)(real, effective));
}

EXPORT int setresuid(uid_t real, uid_t effective, uid_t saved)
{
    return leave_preloads_if(is_other_user(real), REAL(setresuid)(real, effective, saved));
}

EXPORT int chroot(const char *path)
{
    return leave_preloads_if(true, REAL(chroot)(path));
}

EXPORT int pivot_root(const char *new_root, const char *old_root)
{
    return leave_preloads_if(true, REAL(pivot_root)(new_root, old_root));
}

EXPORT int setns(int descriptor, int kinds)
{
    return leave_preloads_if(!kinds || kinds & CLONE_NEWNS, REAL(setns)(descriptor, kinds));
}
