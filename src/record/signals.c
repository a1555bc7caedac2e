#include "record/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

struct error *signals_catch(struct signals *signals)
{
    static const int caught[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                 SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < LENGTH(caught); i++)
        sigaddset(&set, caught[i]);
    signals->descriptor = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    struct error *error = signals->descriptor < 0 ? error_errno("cannot watch for signals") : NULL;
    sigaddset(&set, SIGCHLD); /* a tracer waits for it */
    sigprocmask(SIG_BLOCK, &set, &signals->before);
    return error;
}

void signals_release(struct signals *signals)
{
    for (struct received_signal ignored; signals_next(signals, &ignored);)
        continue;
    auto_close(&signals->descriptor);
    /* A start or stop that comes too late must not cost the program's exit status. */
    sigaddset(&signals->before, SIGUSR1);
    sigaddset(&signals->before, SIGUSR2);
    sigprocmask(SIG_SETMASK, &signals->before, NULL);
}

static bool is_under_nohup(void)
{
    struct sigaction action;
    return !sigaction(SIGHUP, NULL, &action) && action.sa_handler == SIG_IGN;
}

bool signals_next(const struct signals *signals, struct received_signal *received)
{
    for (struct signalfd_siginfo info;
         read(signals->descriptor, &info, sizeof info) == sizeof info;) {
        int number = (int)info.ssi_signo;
        *received = (struct received_signal){number, info.ssi_code == SI_KERNEL};
        /* The write that raised one of these reports its own failure. */
        if (number != SIGPIPE && number != SIGXFSZ && !(number == SIGHUP && is_under_nohup()))
            return true;
    }
    return false;
}
