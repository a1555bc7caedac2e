#include "job/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

struct error *signals_catch(int *descriptor)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < LENGTH(caught); i++)
        sigaddset(&set, caught[i]);
    if ((*descriptor = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        return error_errno("cannot watch for signals");
    sigaddset(&set, SIGCHLD); /* a tracer waits for it */
    /* The write that raises one of these reports its own failure. */
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return NULL;
}

void signals_release(sigset_t *mask)
{
    sigset_t all;
    sigfillset(&all);
    while (sigtimedwait(&all, NULL, &(struct timespec){0}) > 0)
        continue;
    /* A start or stop that comes too late must not cost the program's exit status. */
    sigaddset(mask, SIGUSR1);
    sigaddset(mask, SIGUSR2);
    sigprocmask(SIG_SETMASK, mask, NULL);
}

static bool is_under_nohup(void)
{
    struct sigaction action;
    return !sigaction(SIGHUP, NULL, &action) && action.sa_handler == SIG_IGN;
}

bool signal_asks_for_end(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGQUIT ||
           (signal == SIGHUP && !is_under_nohup());
}

int signals_next(int descriptor)
{
    for (struct signalfd_siginfo info; read(descriptor, &info, sizeof info) == sizeof info;)
        if (info.ssi_signo != SIGHUP || !is_under_nohup())
            return (int)info.ssi_signo;
    return 0;
}
