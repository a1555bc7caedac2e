/* What the parts of the tracer share. All of it belongs to the tracer's thread, unless it says
 * otherwise. */
#pragma once

#include "base/map.h"
#include "base/random.h"
#include "source/blocked.h"
#include "source/ptrace/cover.h"
#include "source/ptrace/ledger.h"
#include "source/ptrace/mappings.h"
#include "source/ptrace/mend.h"
#include "source/ptrace/overseer.h"
#include "source/ptrace/tracer.h"
#include "source/stack_copy.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

/* In a thread's own CPU time: for how long a deep stack keeps it with the tracer. */
#define DEPTH_MEMORY_NS SECOND

struct traced_process {
    struct mappings mappings;
    size_t thread_count;
    size_t live_count;
};

enum thread_phase {
    THREAD_UNBORN, /* still the recorder's own code before the exec, or not yet stopped once */
    THREAD_LIVE,
    THREAD_ENDED, /* but not yet reaped */
};

struct traced_thread {
    struct watch watch;
    struct traced_process *process;
    enum thread_phase phase;
    struct ledger ledger;
    struct mend mend;
    char name[16];
    uint64_t named_at;

    uint64_t idle_turns; /* its count of turns when it was last known to be off its core */
    uint64_t idle_since;
    bool has_stopped, in_group_stop, woke_from_stop;
    uint64_t interrupted_at; /* when the round began, while a stop of ours is on its way */
    bool was_interrupted_late;
    uint64_t held_from;
    uint64_t deep_until; /* in its own CPU time */
    /* Not 0 while perf's ticks sample it, and stops only look for it in the kernel. */
    uint64_t kernel_only_until;
    uint32_t rounds_per_visit;
    uint8_t spin_misses, spins_to_skip;
};

enum tracer_warning {
    WARNED_OF_REFUSAL = 1,
    WARNED_OF_SETUID = 2,
    WARNED_OF_LEAK_CHECKER = 4,
    WARNED_OF_HIDING = 8,
    WARNED_OF_DELAY = 16,
    WARNED_OF_RATE = 32,
};

struct tracer {
    struct source_options options;
    struct event_queue *queue;
    bool follows;
    struct map threads, processes;
    struct map early; /* threads that stopped before their parent told of them */
    struct glimpser *glimpser;
    struct stack_copy copy;
    struct random random;
    bool paused, closing;
    bool has_backlog; /* more stops may be waiting than signals told of */
    unsigned warned;
    int stop_signal; /* that dwell was sent, and has yet to obey */
    uint64_t stop_signal_at;

    uint64_t period; /* the mean time between rounds */
    uint64_t round, round_began;
    bool round_is_late;    /* so the scheduler chose its moment */
    bool displaced_thread; /* this thread took the core of one that it sampled */
    uint64_t moved_at;
    uint64_t round_cost;
    size_t idle_count;
    bool is_kernel_only; /* every thread of the last round was */
    uint64_t sampled_ns, sampled_rounds;
    uint64_t running_ns, held_ns; /* of all threads: on a core, and in our stops */

    /* These are shared with other threads. */
    pthread_t thread;
    int wake;
    sem_t started;
    struct error *failure;
    _Atomic bool wants_pause, wants_stop;
    pthread_mutex_t notes_lock;
    struct map deep_notes, kernel_notes; /* tid to pid */
    struct cover cover;
};

/* threads.c: who is traced. */
struct traced_thread *thread_add(struct tracer *tracer, uint32_t pid, uint32_t tid);
void thread_begin(struct tracer *tracer, struct traced_thread *thread, uint64_t now);
void thread_end(struct tracer *tracer, struct traced_thread *thread);
void thread_remove(struct tracer *tracer, struct traced_thread *thread);
/* Removes it without a last look. */
void thread_forget(struct tracer *tracer, struct traced_thread *thread);
void thread_check_name(struct tracer *tracer, struct traced_thread *thread, uint64_t now);
void tracer_warn(struct tracer *tracer, enum tracer_warning warning, const char *format, ...)
    PRINTF_LIKE(3);

/* attach.c */
MUST_USE struct error *attach_target(struct tracer *tracer);

/* stops.c: handles the next stop or exit of `tid`, or of any thread for -1, if there is one. */
bool stops_handle_next(struct tracer *tracer, pid_t tid);

/* job_control.c */
void job_control_add_signals(sigset_t *set);
void job_control_note(struct tracer *tracer, int signal);
void job_control_follow(struct tracer *tracer, uint64_t now);

/* rounds.c: looks at each thread once. */
void round_run(struct tracer *tracer);

/* observe.c: turns what was seen into events. */
void observe_settle(struct tracer *tracer, struct traced_thread *thread, uint64_t now, bool last);
/* The last settlement, of a thread that may be running. */
void observe_close(struct tracer *tracer, struct traced_thread *thread);
void observe_glimpse(struct tracer *tracer, struct traced_thread *thread, struct event *glimpse);
/* After the thread was let go, with its stack in tracer->copy. */
void observe_stop(struct tracer *tracer, struct traced_thread *thread, uint64_t time,
                  uint64_t queued_ns, bool in_call);
