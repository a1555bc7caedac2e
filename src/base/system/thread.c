#include "base/system/thread.h"

#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

struct error *thread_start(pthread_t *thread, void *(*run)(void *), void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return failure ? error_errno("cannot start a thread") : NULL;
}

/* Since Linux 6.12 any thread may ask for a short slice, which makes it run sooner. */
void thread_become_prompt(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice, deadline, period;
    } attributes = {0};
    prctl(PR_SET_TIMERSLACK, 1L);
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0) {
        attributes.slice = 100 * MICROSECOND;
        /* It inherits a real-time priority along with the program, and must be able to preempt it.
         */
        attributes.priority += attributes.priority > 0;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
        /* Only where that is allowed. It applies to this thread alone. */
        setpriority(PRIO_PROCESS, 0, attributes.nice - 10);
    }
}

void thread_leave_cpus(const cpu_set_t *busy, size_t size)
{
    cpu_set_t allowed[size / sizeof *busy], others[size / sizeof *busy];
    if (sched_getaffinity(0, size, allowed) != 0)
        return;
    CPU_AND_S(size, others, allowed, busy);
    CPU_XOR_S(size, others, others, allowed);
    if (CPU_COUNT_S(size, others) && sched_setaffinity(0, size, others) == 0)
        sched_setaffinity(0, size, allowed);
}
