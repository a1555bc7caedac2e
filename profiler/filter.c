/* filter_in_thread has to run on the sampled thread, so only a profile that has one gets a timer
 * signal. The handler unwinds nothing: it waits while the recorder copies the stack. */
#include "internal.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static int timer_signal;
static struct ProfilerOptions filter;
static int timer;
static _Atomic pid_t owner; /* of the timer, which a fork does not pass on */
static _Atomic int filters_running;

void filter_prepare(int signal)
{
    timer_signal = signal;
}

static void send_sample(const siginfo_t *tick, const void *ucontext)
{
    struct profiler_request request = {.verb = PROFILER_SAMPLE,
                                       .tid = (uint32_t)syscall(SYS_gettid),
                                       .periods = 1 + (uint32_t)tick->si_overrun};
    int cancellation;
    context_read(ucontext, &request);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    link_receive(link_send(&request, NULL), NULL);
    pthread_setcancelstate(cancellation, NULL);
}

static void on_tick(int signal __attribute__((unused)), siginfo_t *tick, void *ucontext)
{
    int saved = errno;
    filters_running++;
    bool keeps = tick->si_code == SI_TIMER && owner == getpid() &&
                 filter.filter_in_thread(filter.filter_in_thread_arg);
    filters_running--;
    if (keeps)
        send_sample(tick, ucontext);
    errno = saved;
}

bool filter_start(const struct ProfilerOptions *options, unsigned frequency)
{
    struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent delivery = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = timer_signal};
    long period_ns = 1000000000 / (long)frequency;
    struct timespec period = {period_ns / 1000000000, period_ns % 1000000000};
    sigfillset(&action.sa_mask);
    if (sigaction(timer_signal, &action, NULL) != 0 ||
        syscall(SYS_timer_create, CLOCK_PROCESS_CPUTIME_ID, &delivery, &timer) != 0)
        return false;
    filter = *options;
    owner = getpid();
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){period, period}, NULL);
    return true;
}

/* The handler stays, for a signal that is on its way. */
void filter_stop(void)
{
    const struct timespec moment = {.tv_nsec = 100000};
    if (owner == getpid()) {
        owner = 0;
        syscall(SYS_timer_delete, timer);
        while (filters_running)
            nanosleep(&moment, NULL);
    } else if (owner) {
        owner = filters_running = 0;
    }
}
