#include "source/stop/seize.h"

#include "base/clock.h"
#include "process/procfs.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <unistd.h>

#define PATIENCE_NS (10 * MILLISECOND)

static _Thread_local sigjmp_buf way_out;

/* The kernel restarts the request after any handler that returns. */
static void give_up(int signal)
{
    (void)signal;
    siglongjmp(way_out, 1);
}

static int seize_before(timer_t timer, uint32_t tid, long options)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGRTMAX);
    if (sigsetjmp(way_out, false))
        return procfs_status_number(tid, "TracerPid") == gettid() ? 0 : EAGAIN;
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    timer_settime(timer, 0, &(struct itimerspec){.it_value = clock_timespec(PATIENCE_NS)}, NULL);
    int code = ptrace(PTRACE_SEIZE, tid, NULL, options) ? errno : 0;
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    return code;
}

int seize_thread(uint32_t tid, long options)
{
    struct sigevent expiry = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMAX};
    expiry._sigev_un._tid = gettid();
    timer_t timer;
    if (timer_create(CLOCK_MONOTONIC, &expiry, &timer))
        return ptrace(PTRACE_SEIZE, tid, NULL, options) ? errno : 0;
    struct sigaction before;
    sigaction(SIGRTMAX, &(struct sigaction){.sa_handler = give_up}, &before);
    int code = seize_before(timer, tid, options);
    timer_delete(timer);
    sigaction(SIGRTMAX, &before, NULL);
    return code;
}
