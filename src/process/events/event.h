/* What sources tell the recorder. An event owns everything that it points at, in one allocation,
 * so free() releases it. Times are CLOCK_MONOTONIC; pids are as the recorder sees them. */
#pragma once

#include "arch/go_context.h"
#include "arch/registers.h"
#include "arch/vector_registers.h"
#include "base/memory.h"
#include "store/tables/measure.h"

enum event_type {
    EVENT_SAMPLE,
    EVENT_MAP,   /* executable memory, which replaces whatever was at its addresses */
    EVENT_FORK,  /* a new thread, or a new process when pid differs from the parent's */
    EVENT_FOUND, /* a thread that lived before the recording began; carries `name` */
    EVENT_EXEC,  /* the address space is empty again, and other threads are gone; carries `name` */
    EVENT_NAME,
    EVENT_EXIT,
    EVENT_LOST,
    EVENT_WARNING, /* carries `name`, a sentence for the user */

    /* A source that sees every context switch sends these. The recorder works out the waits. */
    EVENT_SWITCH,
    /* A source that polls sends these two instead. One that sees switches sends the first too,
     * since only the scheduler knows how long a woken thread waited for a core. */
    EVENT_SCHEDULE,
    EVENT_WAITED,
    EVENT_TICKS, /* a process's user and system time, from a source that polls */
    /* Both kinds of source send an off-CPU sample of a blocked thread. */
    EVENT_BLOCKED,

    /* The kernel's totals for a thread since its birth. With a tid of 0, for all of the target's
     * processes since the recording began. */
    EVENT_CPU_TIME,
    /* A stop found a thread leaving the kernel, where perf may not sample it. Carries `sample`. */
    EVENT_KERNEL_SAMPLE,
    /* A stop that a collector asked for. Carries `sample`, with vectors and without weight. */
    EVENT_VECTOR_SAMPLE,

    EVENT_CUSTOM, /* a collector's own data, delivered in order with the rest */
};

static inline bool event_type_is_sample(enum event_type type)
{
    return type == EVENT_SAMPLE || type == EVENT_KERNEL_SAMPLE || type == EVENT_VECTOR_SAMPLE;
}

/* A copy of some of the target's memory. */
struct memory_copy {
    uint64_t address;
    size_t size;
    const uint8_t *bytes;
};

/* Where a thread was. A source gives registers and stack bytes, or user_chain, or neither. */
struct thread_state {
    struct registers registers; /* user-mode; known is 0 when there are none */
    /* From the stack pointer on. The second is for another stack that the first leads back to. */
    struct memory_copy stacks[2];
    struct go_context go;
    struct {
        const uint8_t *bytes; /* in a form that only their frame provider knows */
        size_t size;
    } script; /* an interpreter's frames, read at the same moment */
    const uint64_t *kernel_chain, *user_chain; /* leaf first; the rest are return addresses */
    uint32_t kernel_depth, user_depth;
    const struct unwind_result *walked; /* by frames_walk_ahead(), or NULL. It is not the event's */
};

struct counter_reading {
    uint64_t id, value;
};

/* Where a thread was when it was asked to stop. It stops only on its way back to user code. */
enum cpu_mode {
    CPU_MODE_USER,
    CPU_MODE_EITHER, /* in user code, or in a page fault that left no sign */
    CPU_MODE_KERNEL,
    CPU_MODE_LONG_CALL, /* in the kernel, and for so long that the stop had to wait */
};

static inline bool cpu_mode_is_kernel(enum cpu_mode mode)
{
    return mode >= CPU_MODE_KERNEL;
}

struct sample_event {
    struct thread_state state;
    /* The period: nanoseconds of CPU time, or a number of events. 0 for a tick that only shows that
     * the thread is being sampled by stops. */
    uint64_t weight;
    uint32_t series; /* 0 for CPU time; N for source_options.extra_events[N - 1] */
    bool in_call;    /* of an EVENT_KERNEL_SAMPLE: it was in a system call, rather than a fault */
    enum cpu_mode mode;  /* of one taken by a stop */
    uint64_t stopped_ns; /* that stops have cost the thread since its last sample */
    uint64_t data_address, data_latency, data_source; /* of a sampled memory access, or 0 */
    const struct counter_reading *readings;
    uint32_t reading_count;
    const struct vector_registers *vectors; /* or NULL */
};

/* The path of an EVENT_MAP which says that a file has gone from its addresses. */
#define PATH_UNMAPPED "[unmapped]"

struct map_event {
    uint64_t start, end, offset;
    uint64_t device, inode; /* as stat gives them; 0 when not known */
    const char *path;       /* as /proc/PID/maps gives it; "" for anonymous memory */
    uint8_t build_id[20], build_id_size;
};

enum {
    MOST_POLLED = 8 /* a longer list of descriptors is not looked into */
};

/* What can end a wait. Whatever is not known is 0. */
struct wait_ending {
    /* The end of a pipe or socket, as source/threads/endpoints.h numbers it, or a set of them. */
    uint64_t endpoint;
    uint64_t members[MOST_POLLED]; /* of the set of a poll or select; 0 for other kinds of file */
    uint32_t member_count;
    bool is_epoll, writes;
    int epoll; /* the set's descriptor */
    uint32_t
        awaited; /* perhaps the tid of a child, of a thread that is joined or a mutex's owner */
    uint64_t timeout_ns, deadline; /* one counts from the call's start, the other is monotonic */
};

struct blocked_event {
    struct thread_state state;
    enum wait_kind kind; /* WAIT_LOCK for any futex: the recorder tells conditions by their stack */
    const char *object;  /* the file, peer or system call, or NULL */
    uint64_t futex;      /* its address, or 0 */
    bool is_named_lock; /* `object` and `futex` are a lock's name and address, whatever the stack */
    bool is_hidden;     /* the thread could not be looked into, so it has no `state` */
    struct wait_ending ending;
};

struct cpu_time {
    uint64_t total_ns, system_ns, faults, switches;
};

struct event {
    enum event_type type;
    uint32_t pid, tid, cpu;
    uint64_t time;
    union {
        const char *name;
        struct map_event map;
        struct {
            uint32_t parent_pid, parent_tid;
            /* For this much CPU time from its birth, it is sampled however soon it ends. */
            uint64_t covered_ns;
        } fork;
        struct {
            uint64_t samples;
            bool maybe_mappings; /* records of any type may be among them */
        } lost;
        struct {
            bool out, preempted;
            bool in_stop; /* dwell had asked for a stop, so the thread was ready to run */
        } switched;
        struct {
            /* Since the thread's last such event, or its start. The rest was blocked. */
            uint64_t running_ns, runnable_ns;
            uint64_t period_ns; /* when polled: the mean time between looks at the thread */
            /* No samples stand for this time. It is the kernel's, under the stack of the thread's
             * last sample of no weight, if there was one. */
            bool in_kernel;
        } schedule;
        struct {
            uint64_t user_ns, system_ns; /* since the last such event, by the kernel's ticks */
        } ticks;
        struct {
            /* Time that ended now. Blocked time belongs to the thread's last off-CPU sample.
             * Runnable time does too when `after_off_cpu_sample`, and otherwise to its next sample.
             */
            uint64_t blocked_ns, runnable_ns;
            bool after_off_cpu_sample;
            bool unseen; /* the blocked time has no off-CPU sample */
        } waited;
        struct {
            const void *owner;
            const void *data;
            size_t size;
        } custom;
        struct cpu_time cpu_time;
        struct sample_event sample;
        struct blocked_event blocked;
    };
};

/* A zeroed event with `extra` bytes after it, at event_extra(), which are not cleared. Only the
 * members of its own type exist, so never copy a whole struct event. */
struct event *event_new(enum event_type type, uint32_t pid, uint32_t tid, uint64_t time,
                        size_t extra);
void *event_extra(struct event *event);

/* For EVENT_FOUND, EVENT_EXEC, EVENT_NAME and EVENT_WARNING. */
struct event *event_new_named(enum event_type type, uint32_t pid, uint32_t tid, uint64_t time,
                              const char *name);
struct event *event_new_map(uint32_t pid, uint64_t time, const struct map_event *map);
