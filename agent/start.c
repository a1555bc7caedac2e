/* Starts the agent, before any other library's constructors where it can: those may allocate, and
 * start threads. */
#include "channel.h"
#include "heap/allocators.h"
#include "own_stack.h"
#include "real.h"
#include "script.h"

#include <errno.h>

__attribute__((constructor)) static void start(void)
{
    static bool has_started;
    /* The C library sets `environ` when it starts. */
    if (has_started || !environ)
        return;
    has_started = true;
    int saved_errno = errno;
    /* Now, because sem_post() may first be called in a signal handler. */
    real_resolve();
    own_stack_prepare();
    channel_connect();
    if (area && (area->heap.interval || area->tracks_locks))
        script_prepare();
    if (area && area->heap.interval)
        allocators_watch();
    errno = saved_errno;
}

/* The start-up code of every library calls this, which is meant for gprof, if anything has it. */
EXPORT void __gmon_start__(void);
EXPORT void __gmon_start__(void)
{
    start();
}
