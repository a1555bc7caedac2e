/* What the parts of the tracer share. All of it belongs to the tracer's thread, unless it says
 * otherwise. */
#pragma once

#include "base/map.h"
#include "base/random.h"
#include "base/string_map.h"
#include "source/ptrace/accounting.h"
#include "source/ptrace/hooks.h"
#include "source/ptrace/mappings.h"
#include "source/ptrace/observe.h"
#include "source/ptrace/samples.h"
#include "source/ptrace/tracer.h"
#include "source/ptrace/workers.h"
#include "source/stop/mend.h"
#include "source/stop/self_tracing.h"
#include "source/takeover/tracer_log.h"
#include "source/threads/off_cpu.h"
#include "source/threads/stack_copy.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

/* In a thread's own CPU time: for how long a deep stack keeps it with the tracer. */
#define DEPTH_MEMORY_NS SECOND

struct traced_process {
    struct mappings mappings;
    struct workers workers;
    struct cpu_times times;
    bool has_run; /* since workers were last looked for */
    size_t thread_count;
    size_t live_count;
    enum tracing_habit habit;
    bool is_leaving; /* each thread is detached at its next stop */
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
    struct accounting accounting;
    struct mend mend;
    char name[16];
    uint64_t named_at;

    uint64_t idle_turns; /* its count of turns when it was last known to be off its core */
    uint64_t idle_since;
    bool has_stopped, in_group_stop, is_detached;
    bool stops_at_calls; /* it was resumed with PTRACE_SYSCALL */
    struct {
        uint64_t time;
        struct schedule schedule;
    } last_call_stop;
    bool is_disturbed;       /* a stop is on its way that is not for a sample */
    uint64_t interrupted_at; /* when the round began, while a stop of ours is on its way */
    struct stop_request request;
    uint64_t period; /* the time that its last visit stands for */
    uint64_t resumed_at;
    long preemptions; /* as last read */
    bool is_idle;
    bool is_exiting;     /* it has ended, but the kernel still works for it */
    uint64_t deep_until; /* in its own CPU time */
    /* Not 0 while perf's ticks sample it, and stops only look for it in the kernel. */
    uint64_t kernel_only_until;
    uint32_t rounds_per_visit;
    uint8_t spin_misses, spins_to_skip;
};

enum tracer_warning {
    WARNED_OF_REFUSAL = 1,
    WARNED_OF_LEAVING = 2,
    WARNED_OF_WATCHING = 4,
    WARNED_OF_HIDING = 8,
    WARNED_OF_DELAY = 16,
    WARNED_OF_RATE = 32,
};

/* A thread that waits at the entry of a call until a process is untraced. */
struct held_call {
    uint32_t tid, wanted_pid;
    uint64_t until;
};

struct tracer {
    struct source_options options;
    struct event_queue *queue;
    bool follows;
    struct map threads, processes;
    struct map early; /* threads that stopped before their parent told of them */
    struct off_cpu_sampler *off_cpu_sampler;
    struct stack_copy copy;
    struct random random;
    bool paused, closing;
    bool has_backlog; /* more stops may be waiting than signals told of */
    unsigned warned;
    uint64_t deadline; /* the first of any call that was made again, or 0 */

    struct string_map habits; /* by file, and by tid */
    struct map left_alone;
    struct VECTOR(struct held_call) held_calls;
    bool watches_births;

    uint64_t period; /* the mean time between rounds */
    uint64_t round, round_due, round_began;
    uint64_t reaped_at;
    uint64_t round_length; /* of the one before */
    bool round_has_stopped;
    bool displaced_thread; /* this thread took the core of one that it sampled */
    uint64_t moved_at;
    uint64_t round_cost;
    size_t idle_count;
    uint64_t idle_running_ns, idle_checked_at; /* what idle threads were found to have run since */
    bool has_busy_crowd;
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
    struct tracer_log log;
};

/* threads.c: who is traced. */
struct traced_thread *thread_add(struct tracer *tracer, uint32_t pid, uint32_t tid);
void thread_begin(struct tracer *tracer, struct traced_thread *thread, uint64_t now);
void thread_end(struct tracer *tracer, struct traced_thread *thread);
/* At its PTRACE_EVENT_EXIT, and when it is dead. Between the two, it is exiting. */
void thread_exit(struct tracer *tracer, struct traced_thread *thread);
void thread_die(struct tracer *tracer, struct traced_thread *thread);
void thread_remove(struct tracer *tracer, struct traced_thread *thread);
/* Removes it without a last look. */
void thread_forget(struct tracer *tracer, struct traced_thread *thread);
void thread_check_name(struct tracer *tracer, struct traced_thread *thread, uint64_t now);
void tracer_warn(struct tracer *tracer, enum tracer_warning warning, const char *format, ...)
    PRINTF_LIKE(3);

/* attach.c */
MUST_USE struct error *attach_target(struct tracer *tracer);

/* stops.c: handles the next stop or exit of a thread, or of any for -1, if there is one. */
bool stops_handle_next(struct tracer *tracer, pid_t chosen);
/* Ends a stop. stops_finish() follows, and may remove the thread. */
void stops_resume(struct tracer *tracer, struct traced_thread *thread, int signal);
void stops_finish(struct tracer *tracer, uint32_t tid);
/* Whether the thread stands in a stop that is yet to be handled. */
bool stops_is_waiting(const struct traced_thread *thread);
/* Asks for a stop that is not a sample, even of a thread that is blocked. */
void stops_disturb(struct traced_thread *thread);
/* Samples a thread that runs in a watched call, without a stop. */
void stops_sample_call(struct tracer *tracer, struct traced_thread *thread);
/* Ends the calls whose timeout has passed. Returns the next such time, or `due` if that is sooner.
 */
uint64_t stops_keep_deadlines(struct tracer *tracer, uint64_t due);

/* aside.c: these four decide whose calls are watched. */
void aside_at_launch(struct tracer *tracer, struct traced_thread *thread);
void aside_at_attach(struct tracer *tracer, struct traced_thread *thread);
void aside_inherit(struct tracer *tracer, struct traced_thread *thread, uint32_t parent_pid);
void aside_at_exec(struct tracer *tracer, struct traced_thread *thread);
/* At the entry of a call. If it returns true, the thread is held until aside_release_calls(). */
bool aside_at_call(struct tracer *tracer, struct traced_thread *thread);
void aside_release_calls(struct tracer *tracer);
/* For a thread that makes a call which cannot be mended. */
void aside_from_calls(struct tracer *tracer, struct traced_thread *thread);
/* For a tracer that does not follow. */
bool aside_forbids_attaching(struct tracer *tracer, struct traced_thread *thread);

/* rounds.c: looks at each thread once. */
void round_run(struct tracer *tracer);
