/* Undoes what tracing does to a system call.
 *
 * To the kernel a stop is a signal, and a traced thread is woken even by signals that it ignores.
 * A call that then fails with EINTR is made again, and one that returns part of its work is made
 * for the rest, so the program sees one undisturbed call. Either takes one write of the registers,
 * after which the thread can do without its tracer.
 *
 * A tracer that stays follows the call to its end with PTRACE_SYSCALL. It then keeps the first
 * timeout, and gives the part that is done to a program whose own signal handler is about to run.
 * It may watch further calls in that way, and never interrupts a call that it watches. */
#pragma once

#include "source/stop/calls/interruptible.h"
#include "source/stop/detour.h"
#include "source/stop/stopped_registers.h"

enum mend_stage {
    MEND_OUTSIDE,  /* of any call that is watched */
    MEND_ENTERING, /* the registers are set for a call of ours */
    MEND_INSIDE,
};

/* A zeroed one with its `tid` set is ready. */
struct mend {
    uint32_t tid;
    enum mend_stage stage;
    struct stopped_registers home; /* the program's own, with the result so far */
    struct call call;              /* the program's own */
    bool is_remade, is_detour;
    bool is_reconnecting;    /* it is remade in the routine, though all at once */
    bool is_shortened;       /* to its first message */
    struct detour_step step; /* of a detour: the one that runs */
    uint64_t result_at;
    uint64_t began_at; /* what the call's timeout counts from */
    uint64_t deadline; /* interrupt the call then, unless this is 0 */
    bool may_be_cut;   /* it was asked to stop, or its process got a signal, since its last call */
    uint32_t calls_to_watch;
    bool met_unmendable;
    bool is_settled;     /* the call in `home` was seen to its end, and no other has begun */
    bool is_unexplained; /* it ended early, for no reason that the tracer knows */
    bool is_ending;      /* the tracer is about to leave */
    bool is_on_its_own;  /* in a detour that the tracer must not follow */
    struct {
        int descriptor, error;
        bool signal; /* a SIGPIPE is on its way that the program's call would not have raised */
    } consumed;      /* by a step, before the program's next call could report it */
};

/* Whether to resume the thread with PTRACE_SYSCALL. */
static inline bool mend_is_watching(const struct mend *mend)
{
    return mend->stage != MEND_OUTSIDE || mend->calls_to_watch || mend->is_settled;
}

/* Whether the tracer still improves on what the thread would do alone. */
static inline bool mend_is_unfinished(const struct mend *mend)
{
    return mend->is_detour || mend->consumed.error || mend->consumed.signal;
}

void mend_watch_next_call(struct mend *mend);
/* Has the next few calls watched. */
void mend_watch_next_calls(struct mend *mend);
/* Whether watching a blocked call would be of use. The kernel restarts the common waits, and a few
 * calls cannot be made again. */
bool mend_may_be_needed(const struct interrupted_call *interrupted);
/* For a new process. One that does not exec soon is not watched for long. */
void mend_watch_until_exec(struct mend *mend);
void mend_watch_always(struct mend *mend);

/* One of these is called at each stop. The first two leave the program's registers in `home`,
 * or return false if the thread is gone. */

/* At a PTRACE_INTERRUPT, or at the delivery of a signal that the program ignores. The thread had
 * been blocked for at least `waited_ns`. */
bool mend_at_interruption(struct mend *mend, uint64_t waited_ns);
/* At a system call's entry or exit. `was_interrupted` if PTRACE_INTERRUPT was asked for. */
bool mend_at_call(struct mend *mend, bool was_interrupted, uint64_t waited_ns);
/* At an event inside a call: a fork, or an exec. */
void mend_at_event(struct mend *mend);
/* At a signal or group stop that would have cut the call short without a tracer too. Returns the
 * signal to deliver. */
int mend_at_signal(struct mend *mend, int signal);
/* The same where it is not known whether the signal has a handler. The tracer must interrupt the
 * thread before it resumes it: if it has not moved by that stop, its call is mended there. */
int mend_at_unknown_signal(struct mend *mend, int signal);
