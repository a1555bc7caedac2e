#include "base/system/thread.h"

#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOVE_INTERVAL (100 * MILLISECOND)

static _Atomic int offered_cpu = -1;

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

/* False if that would leave it no CPU. */
static bool bind_outside(const cpu_set_t *allowed, const cpu_set_t *busy, size_t size)
{
    cpu_set_t others[size / sizeof *busy];
    CPU_AND_S(size, others, allowed, busy);
    CPU_XOR_S(size, others, others, allowed);
    return CPU_COUNT_S(size, others) && sched_setaffinity(0, size, others) == 0;
}

void thread_leave_cpus(const cpu_set_t *busy, size_t size)
{
    cpu_set_t allowed[size / sizeof *busy];
    if (sched_getaffinity(0, size, allowed) == 0 && bind_outside(allowed, busy, size))
        sched_setaffinity(0, size, allowed);
}

void thread_keep_off_cpu(struct thread_binding *binding, int cpu)
{
    cpu_set_t busy[LENGTH(binding->allowed)] = {0};
    CPU_SET_S((size_t)cpu, sizeof busy, busy);
    if (binding->is_bound || sched_getaffinity(0, sizeof busy, binding->allowed) == 0)
        binding->is_bound |= bind_outside(binding->allowed, busy, sizeof busy);
}

void thread_unbind(struct thread_binding *binding)
{
    if (binding->is_bound)
        sched_setaffinity(0, sizeof binding->allowed, binding->allowed);
    binding->is_bound = false;
}

void thread_offer_cpu(void)
{
    offered_cpu = sched_getcpu();
}

void thread_take_offered_cpu(void)
{
    static _Thread_local uint64_t tried_at, cpu_time;
    int offered = offered_cpu;
    uint64_t now = clock_now(), elapsed = now - tried_at, before = cpu_time;
    if (offered < 0 || offered == sched_getcpu() || elapsed < MOVE_INTERVAL)
        return;
    tried_at = now;
    cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (cpu_time - before > elapsed / 10)
        return;
    cpu_set_t others[8];
    memset(others, 0xff, sizeof others);
    CPU_CLR_S((size_t)offered, sizeof others, others);
    thread_leave_cpus(others, sizeof others);
}
