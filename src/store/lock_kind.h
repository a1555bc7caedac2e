/* The kinds of lock. This is apart from the table of locks, because the agent library, which runs
 * inside the profiled program, uses it too. */
#pragma once

enum lock_kind {
    LOCK_FUTEX, /* seen from outside, so of no known kind */
    LOCK_MUTEX,
    LOCK_RWLOCK,
    LOCK_SPINLOCK,
    LOCK_SEMAPHORE,
    LOCK_CONDITION,
    LOCK_BARRIER,
    LOCK_INTERPRETER, /* it lets one thread at a time run a script */
    LOCK_KIND_COUNT,
};
