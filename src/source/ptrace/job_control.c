/* Ctrl-Z reaches dwell and the program at once, but a stopped tracer would freeze the program
 * before its handler has run, or although it ignores the signal. So dwell holds its own stop back
 * until the program that it launched has stopped. While attached to another it does not stop at
 * all. */
#include "source/ptrace/state.h"

/* For the program's children to get as far as its own process. */
#define SETTLING_NS (50 * MILLISECOND)
#define PATIENCE_NS (5 * SECOND)

void job_control_add_signals(sigset_t *set)
{
    sigaddset(set, SIGTSTP);
    sigaddset(set, SIGTTIN);
    sigaddset(set, SIGTTOU);
}

void job_control_note(struct tracer *tracer, int signal)
{
    if (tracer->options.target->kind == TARGET_LAUNCHED) {
        tracer->stop_signal = signal;
        tracer->stop_signal_at = clock_now();
    }
}

static bool program_is_stopped(const struct tracer *tracer)
{
    map_for_each (entry, &tracer->threads) {
        const struct traced_thread *thread = entry->pointer;
        if (thread->in_group_stop && thread->watch.pid == (uint32_t)tracer->options.target->pid)
            return true;
    }
    return false;
}

void job_control_follow(struct tracer *tracer, uint64_t now)
{
    if (now > tracer->stop_signal_at + PATIENCE_NS)
        tracer->stop_signal = 0;
    if (!tracer->stop_signal || now < tracer->stop_signal_at + SETTLING_NS ||
        !program_is_stopped(tracer))
        return;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, tracer->stop_signal);
    raise(tracer->stop_signal);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
    tracer->stop_signal = 0;
}
