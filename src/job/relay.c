#include "job/relay.h"

#include "base/clock.h"
#include "job/signals.h"

#include <signal.h>
#include <unistd.h>

/* For a sender that names each process in turn, as timeout(1) and systemd do. */
#define SENDER_PATIENCE (10 * MILLISECOND)
/* Lending the terminal would continue the processes that have stopped already. */
#define STOP_PATIENCE SECOND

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

static void stop_self(const struct relay *relay, int signal)
{
    sigset_t set = set_of(signal);
    display_yield(relay->display);
    if (!is_continued()) {
        raise(signal);
        sigprocmask(SIG_UNBLOCK, &set, NULL);
        sigprocmask(SIG_BLOCK, &set, NULL);
    }
    display_resume(relay->display);
}

/* Started alone, the program would lead the shell's job, and its setpgid(0, 0) would change
 * nothing. So a group that it has made counts as part of the job. Returns that group, or 0. */
static pid_t second_group(const struct relay *relay)
{
    pid_t program = relay->program->pid;
    bool has_one = program && getpgrp() == getpid() && getpgid(program) == program &&
                   getsid(program) == getsid(0);
    return has_one ? program : 0;
}

static bool asks_for_terminal(int signal)
{
    return signal == SIGTTIN || signal == SIGTTOU;
}

static void lend_terminal(struct relay *relay)
{
    int stop = relay->program->stop_signal;
    bool is_stopping = relay->asked_to_stop_at > relay->continued_at &&
                       clock_now() < relay->asked_to_stop_at + STOP_PATIENCE;
    if (!is_stopping && (!stop || asks_for_terminal(stop)) &&
        terminal_lend(&relay->terminal, second_group(relay)))
        relay->continued_at = clock_now();
}

static void stop_with_program(struct relay *relay)
{
    if (relay->program->stop_seen_at <= relay->continued_at || is_continued())
        return;
    relay->program->front_is_stopped = true;
    int signal = relay->program->stop_signal;
    pid_t group = second_group(relay);
    if (signal && signal != SIGSTOP && group && getsid(0) == getpid()) {
        /* No shell is there to continue the job, so alone the kernel would drop the signal. */
        killpg(group, SIGCONT);
        relay->continued_at = clock_now();
    } else if (signal) {
        if (group && terminal_is_lent(&relay->terminal))
            kill(0, signal == SIGSTOP ? SIGTSTP : signal); /* for the rest of a pipeline */
        witness_stop(&relay->witness);
        stop_self(relay, signal);
        relay->continued_at = clock_now();
    }
    relay->program->front_is_stopped = false;
}

/* One that went to the job is sent to its second group here. */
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
    pid_t program = relay->program->pid, group = second_group(relay);
    if (is_to_group && group && !killpg(group, info->si_signo))
        return true;
    if (!program)
        return is_to_group && relay->program->ends != relay->ends_seen;
    /* The launcher may have reaped it before the recorder has noted its end. */
    pid_t its_group = getpgid(program);
    return is_to_group && (its_group < 0 || its_group == getpgrp());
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

static void take_continue(struct relay *relay, bool is_from_dwell)
{
    bool is_to_front_alone = witness_stayed_stopped(&relay->witness);
    pid_t program = relay->program->pid, group = second_group(relay);
    if (group && !is_from_dwell) {
        if (!terminal_lend(&relay->terminal, group))
            killpg(group, SIGCONT);
    } else if (program && !is_from_dwell &&
               (is_to_front_alone ||
                (relay->program->stop_signal && getpgid(program) != getpgrp()))) {
        kill(program, SIGCONT);
    }
    relay->continued_at = clock_now();
}

static void take_signal(struct relay *relay, const siginfo_t *info)
{
    int signal = info->si_signo;
    bool is_control = signal == SIGUSR1 || signal == SIGUSR2;
    if (asks_for_terminal(signal) && info->si_code == SI_KERNEL &&
        terminal_reclaim(&relay->terminal))
        return;
    if (signal == SIGTSTP || asks_for_terminal(signal)) {
        relay->asked_to_stop_at = clock_now();
        /* The program may have a screen to tidy first, or may not stop at all. */
        if (!has_reached_program(relay, info))
            stop_self(relay, signal);
    } else if (signal == SIGCONT) {
        take_continue(relay, info->si_pid == getpid() ||
                                 (relay->recorder && info->si_pid == relay->recorder));
    } else if (signal == SIGCHLD) {
        relay->ends_seen = relay->program->ends;
        lend_terminal(relay);
    } else if (info->si_pid != getpid()) { /* not the SIGPIPE of a message of ours */
        if (signal_asks_for_end(signal))
            relay->interrupt = signal;
        if (relay->interrupt && relay->display)
            relay->display->is_interrupted = true;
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
