/* The tracer's state, for the files of this folder. All of it belongs to the tracer's thread,
 * unless it says otherwise. That thread works in rounds: at a random moment it looks at each traced
 * thread once (rounds.c). Between rounds it answers their stops (stops.h). */
#pragma once

#include "base/map.h"
#include "base/random.h"
#include "base/string_map.h"
#include "base/system/thread.h"
#include "source/ptrace/aside.h"
#include "source/ptrace/hooks.h"
#include "source/ptrace/siblings.h"
#include "source/ptrace/stops.h"
#include "source/ptrace/threads.h"
#include "source/ptrace/tracer.h"
#include "source/takeover/tracer_log.h"
#include "source/threads/off_cpu.h"
#include "source/threads/stack_copy.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/ptrace.h>

/* In a thread's own CPU time: for how long a deep stack keeps it with the tracer. */
#define DEPTH_MEMORY_NS SECOND
/* For a process that the tracer does not stay attached to. */
#define BRIEF_TRACE_OPTIONS (PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC)

enum tracer_warning {
    WARNED_OF_REFUSAL = 1,
    WARNED_OF_LEAVING = 2,
    WARNED_OF_WATCHING = 4,
    WARNED_OF_REFUSED_STOP = 8,
    WARNED_OF_DELAY = 16,
    WARNED_OF_RATE = 32,
    WARNED_OF_POLLING = 64,
};

struct tracer {
    struct source_options options;
    struct event_queue *queue;
    bool follows;
    bool polls_states; /* see time/polled.h */
    struct map threads, processes;
    struct map early; /* threads that stopped before their parent told of them */
    struct off_cpu_sampler *off_cpu_sampler;
    struct stack_copy copy;
    struct vector_registers vectors; /* of the same stop, if its request says so */
    struct random random;
    bool paused, closing;
    bool has_backlog; /* more stops may be waiting than signals told of */
    unsigned warned;
    bool takes_samples; /* and not only vector registers, which are not worth a warning */
    uint64_t deadline;  /* the first of any call that was made again, or 0 */

    struct string_map habits; /* by file, and by tid */
    struct map left_alone;
    size_t left_alone_left;
    struct VECTOR(struct held_call) held_calls;
    bool watches_births, has_sought_hidden_files;

    uint64_t period; /* the mean time between rounds */
    uint64_t round, round_due, round_began;
    uint64_t reaped_at;
    uint64_t round_length; /* of the one before */
    bool round_has_stopped;
    struct thread_binding binding;
    uint32_t displaced; /* a thread whose core this one took to sample it, or 0 */
    uint64_t moved_at;
    uint64_t round_cost;
    size_t idle_count;
    uint64_t idle_running_ns, idle_checked_at; /* what idle threads were found to have run since */
    bool has_busy_crowd;
    bool is_kernel_only; /* every thread of the last round was */
    bool only_stands_by; /* likewise */
    uint64_t sampled_ns, sampled_rounds;
    uint64_t running_ns, held_ns; /* of all threads: on a core, and in our stops */

    /* These are shared with other threads. */
    pthread_t thread;
    int wake;
    sem_t started;
    struct error *failure;
    _Atomic bool wants_pause, wants_stop;
    pthread_mutex_t notes_lock;
    struct map deep_notes, kernel_notes, vector_notes; /* tid to pid */
    struct tracer_log log;
};

/* Gives each warning once. */
bool tracer_would_warn(const struct tracer *tracer, enum tracer_warning warning);
void tracer_warn(struct tracer *tracer, enum tracer_warning warning, const char *format, ...)
    PRINTF_LIKE(3);

/* Seizes every thread of the target. */
MUST_USE struct error *attach_target(struct tracer *tracer);

/* For a tracer that does not follow. If the process has an interpreter, seizes all its threads to
 * stay, and takes them over. */
void attach_for_scripts(struct tracer *tracer, uint32_t pid);
long attach_options(const struct tracer *tracer, const struct traced_process *process);

/* Looks at each thread once. */
void round_run(struct tracer *tracer);
