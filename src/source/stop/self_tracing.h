/* A thread can have only one tracer, so dwell has to let go of one that the program wants to trace.
 * That shows only in a system call, and watching calls is slow. So the programs whose calls are
 * worth watching are told by their files. */
#pragma once

#include "arch/syscalls.h"
#include "base/string_map.h"
enum tracing_habit {
    TRACES_NOTHING,
    TRACES_CHILDREN, /* a debugger or strace, soon after a fork */
    TRACES_ITSELF,   /* LeakSanitizer, at any time */
    SENDS_BATCHES,   /* by gVisor's sendmmsg, which is safe only if watched from its start */
};

/* `known` remembers the answer for each file. */
enum tracing_habit tracing_habit_of(struct string_map *known, uint32_t tid);
/* The thread whose process must be untraced before `tid` goes on with a call, or 0. */
uint32_t tracing_wanted_by(uint32_t tid, enum machine machine, const struct call *call);
