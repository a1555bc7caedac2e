#include "job/relay.h"

#include "base/clock.h"
#include "job/signals.h"

#include <signal.h>
#include <unistd.h>

/* For a sender that names each process in turn, as timeout(1) and systemd do. */
#define SENDER_PATIENCE (10 * MILLISECOND)

static sigset_t set_of(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

/* Raising a stop signal would discard a SIGCONT that has come since. */
static bool is_continued(void)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGCONT);
}

static void stop_self(int signal)
{
    sigset_t set = set_of(signal);
    if (is_continued())
        return;
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static void stop_with_program(struct relay *relay)
{
    if (relay->program->stop_seen_at <= relay->continued_at || is_continued())
        return;
    relay->program->front_is_stopped = true;
    int signal = relay->program->stop_signal;
    if (signal) {
        witness_stop(&relay->witness);
        stop_self(signal);
        relay->continued_at = clock_now();
    }
    relay->program->front_is_stopped = false;
}

static bool has_reached_program(struct relay *relay, const siginfo_t *info)
{
    bool merges = info->si_signo < SIGRTMIN;
    bool is_to_group = witness_saw(&relay->witness, info->si_signo, info->si_pid);
    if (!is_to_group && relay->witness.pid && merges) {
        struct timespec patience = clock_timespec(SENDER_PATIENCE);
        nanosleep(&patience, NULL);
        is_to_group = witness_saw(&relay->witness, info->si_signo, info->si_pid);
    }
    /* Sent to dwell and at once to its group, the two would have been one to the program. */
    sigset_t same = set_of(info->si_signo);
    if (is_to_group && merges && sigtimedwait(&same, NULL, &(struct timespec){0}) > 0)
        witness_saw(&relay->witness, info->si_signo, info->si_pid);
    pid_t program = relay->program->pid;
    return is_to_group &&
           (program ? getpgid(program) == getpgrp() : relay->program->ends != relay->ends_seen);
}

static void pass_on(struct relay *relay, const siginfo_t *info)
{
    if (has_reached_program(relay, info))
        return;
    pid_t program = relay->program->pid;
    if (program && info->si_code == SI_QUEUE)
        sigqueue(program, info->si_signo, info->si_value);
    else if (program)
        kill(program, info->si_signo);
    else if (signal_asks_for_end(info->si_signo))
        relay->program->owed_signal = info->si_signo;
}

static void take_continue(struct relay *relay, bool is_from_recorder)
{
    bool is_to_front_alone = witness_stayed_stopped(&relay->witness);
    pid_t program = relay->program->pid;
    if (program && !is_from_recorder &&
        (is_to_front_alone || (relay->program->stop_signal && getpgid(program) != getpgrp())))
        kill(program, SIGCONT);
    relay->continued_at = clock_now();
}

static void take_signal(struct relay *relay, const siginfo_t *info)
{
    int signal = info->si_signo;
    bool is_control = signal == SIGUSR1 || signal == SIGUSR2;
    if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) {
        /* The program may have a screen to tidy first, or may not stop at all. */
        if (!has_reached_program(relay, info))
            stop_self(signal);
    } else if (signal == SIGCONT) {
        take_continue(relay, relay->recorder && info->si_pid == relay->recorder);
    } else if (signal == SIGCHLD) {
        relay->ends_seen = relay->program->ends;
    } else if (info->si_pid != getpid()) { /* not the SIGPIPE of a message of ours */
        if (signal_asks_for_end(signal))
            relay->interrupt = signal;
        if (relay->recorder && (is_control || signal_asks_for_end(signal)))
            kill(relay->recorder, signal);
        if (!is_control)
            pass_on(relay, info);
    }
}

void relay_next(struct relay *relay, const struct timespec *timeout)
{
    sigset_t all;
    sigfillset(&all);
    siginfo_t info;
    if (sigtimedwait(&all, &info, timeout) > 0)
        take_signal(relay, &info);
    stop_with_program(relay);
}
