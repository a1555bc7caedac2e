/* The tracer's records of the threads and processes that it traces. */
#pragma once

#include "source/ptrace/maps/mappings.h"
#include "source/ptrace/observe.h"
#include "source/ptrace/samples.h"
#include "source/ptrace/time/polled.h"
#include "source/ptrace/time/workers.h"
#include "source/stop/mend.h"
#include "source/stop/self_tracing.h"

/* As `kernel_only_until`: see thread_stand_by(). */
#define STANDS_BY 1

struct traced_process {
    struct mappings mappings;
    struct workers workers;
    struct process_times times;
    bool has_run; /* since workers were last looked for */
    size_t thread_count;
    size_t live_count;
    enum tracing_habit habit;
    uint64_t keeps_siblings_until;
    bool stays_attached; /* to all its threads, and learns of new ones */
    bool is_leaving;     /* each thread is detached at its next stop */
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
    struct polled_thread polled; /* if its watch says so */
    struct mend mend;
    char name[16];
    uint64_t named_at;

    uint64_t idle_turns; /* its count of turns when it was last known to be off its core */
    uint64_t idle_since;
    uint64_t turns_at_attach; /* while it has no more, its wait is older than the tracer knows */
    bool has_stopped, in_group_stop, is_detached, leaves_early;
    bool stops_at_calls; /* it was resumed with PTRACE_SYSCALL */
    struct {
        uint64_t time;
        struct schedule schedule;
    } last_call_stop;
    bool is_disturbed;       /* a stop is on its way that is not for a sample */
    uint64_t interrupted_at; /* when the round began, while a stop of ours is on its way */
    struct stop_request request;
    uint64_t period; /* the time that its last visit stands for */
    uint64_t resumed_at, ignored_signal_at;
    struct {
        int number;
        uint64_t sp;
    } unknown_signal;         /* just delivered, without knowing whether it has a handler */
    uint64_t earlier_signals; /* that came in quick succession before that one */
    long preemptions;         /* as last read */
    bool is_idle;
    bool is_exiting;     /* it has ended, but the kernel still works for it */
    uint64_t deep_until; /* in its own CPU time */
    /* Not 0 while perf's ticks sample it, and stops only look for it in the kernel. */
    uint64_t kernel_only_until;
    uint8_t vector_stops; /* so many more stops are to copy its vector registers */
    bool is_vectors_only; /* and they are not even to look for it in the kernel */
    uint32_t rounds_per_visit;
    uint8_t spin_misses, spins_to_skip;
    uint8_t changing_scripts; /* stops in a row that found its script's frames halfway changed */
    bool has_brief_options;   /* it was attached before its process came to stay so */
};

/* Whether it got one so lately that more are likely. */
bool thread_gets_ignored_signals(const struct traced_thread *thread);

struct traced_thread *thread_add(struct tracer *tracer, uint32_t pid, uint32_t tid);
/* Its time counts from here, and from the schedule that was last read. */
void thread_begin(struct tracer *tracer, struct traced_thread *thread, uint64_t now);
/* For a tracer that does not follow: it is sampled, though only briefly unless its stops show a
 * deep stack or a script. */
void thread_take_over(struct tracer *tracer, struct traced_thread *thread);
/* For a tracer that does not follow: it stays attached, but is not sampled. */
void thread_stand_by(struct tracer *tracer, struct traced_thread *thread);
void thread_end(struct tracer *tracer, struct traced_thread *thread);
/* At its PTRACE_EVENT_EXIT, and when it is dead. Between the two, it is exiting. */
void thread_exit(struct tracer *tracer, struct traced_thread *thread);
void thread_die(struct tracer *tracer, struct traced_thread *thread);
void thread_remove(struct tracer *tracer, struct traced_thread *thread);
/* Removes it without a last look. */
void thread_forget(struct tracer *tracer, struct traced_thread *thread);
void thread_check_name(struct tracer *tracer, struct traced_thread *thread, uint64_t now);
