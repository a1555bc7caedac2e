/* Names what really stands behind a refusal. The same errno has many causes, and the remedy for one
 * does nothing for the others. */
#pragma once

#include "base/memory.h"

struct obstacle {
    char *cause;  /* a clause, such as "kernel.perf_event_paranoid is 3" */
    char *remedy; /* sentences */
};

/* `code` is the errno of perf_event_open(), or of mmap() for a ring. `pid` is the process to be
 * recorded, 0 for one that dwell starts, or -1 for a cgroup or the whole machine. */
struct obstacle obstacle_to_perf(long pid, int code);
struct obstacle obstacle_to_kernel_frames(int code);
struct obstacle obstacle_to_ptrace(long pid, int code);
/* For the memory of a process, and the files in /proc that show its registers. */
struct obstacle obstacle_to_memory(long pid);
void obstacle_free(struct obstacle *obstacle);

/* What the machine says, apart from the reasoning, so that each case can be tested. */
struct refusal_facts {
    int code;
    long pid;
    bool has_filter;      /* seccomp */
    bool call_is_blocked; /* even nonsense arguments are refused before they are looked at */
    bool opens_on_self;   /* a clock event on dwell itself */
    bool may_monitor, may_administer, may_trace, may_lock; /* by capability */
    bool is_foreign; /* the process is another user's, or not dumpable */
    long paranoid, yama_scope, tracer_pid;
    long mlock_kb, memlock_kb, descriptors;
};

struct obstacle obstacle_judge_perf(const struct refusal_facts *facts);
struct obstacle obstacle_judge_ptrace(const struct refusal_facts *facts);
