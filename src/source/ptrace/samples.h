/* Turns a stop into a sample, if the thread was on a core at the random moment of its round.
 *
 * /proc calls a thread running even while it waits for a core. Such a thread stops where the
 * scheduler left it, typically in the call that it was just woken from, and that is no sample. */
#pragma once

#include "source/stop/stopped_registers.h"

struct tracer;
struct traced_thread;

/* What is kept about a thread from the request for a stop until its sample. */
struct stop_request {
    uint64_t made_at;
    uint64_t late_ns;        /* by how much its round was late */
    bool follows_death;      /* a thread was reaped just before that */
    uint64_t round_ended_at; /* or 0 while that goes on */
    uint64_t missed_ns;      /* the periods of later rounds that found it not stopped yet */
    /* These are set at the stop. The two lengths count from the request. */
    uint64_t stopped_at, queued_ns, ran_ns;
    bool has_switched; /* it got a core since; from an idle one, that may be without any wait */
    bool in_call, has_mappings, has_vectors;
};

/* Copies the state of a thread that stands still, or runs in the kernel. False if it is gone.
 * Without `stopped` it has no user stack. */
bool sample_begin(struct tracer *tracer, struct traced_thread *thread,
                  const struct stopped_registers *stopped);
/* The rest, which need not hold the thread up. */
void sample_end(struct tracer *tracer, struct traced_thread *thread);
/* At a signal, for which `event` is 0, or at a PTRACE_EVENT other than a stop. It takes the place
 * of a stop that was asked for. */
void sample_at_event(struct tracer *tracer, struct traced_thread *thread, int event);
