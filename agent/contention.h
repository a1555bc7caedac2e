/* Accounts for the waits on each lock, and charges them to whoever ends them.
 *
 * A lock accrues one nanosecond for each nanosecond that each waiter waits. A release takes what
 * has accrued. An uncontended lock costs a look at two small tables. */
#pragma once

#include "channel.h"
#include "store/lock_kind.h"

enum {
    HINT_BITS = 14,
    FIRST_USE_BITS = 13,
};

/* Waiters, by the hash of their lock's address. */
extern _Atomic uint32_t contention_hints[1 << HINT_BITS];
extern _Atomic uintptr_t contention_seen[1 << FIRST_USE_BITS];
/* What only this process knows of each of the area's locks. */
extern struct mapped_array contention_slots;

static inline size_t lock_hash(const volatile void *lock, unsigned bits)
{
    return (uintptr_t)lock * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline bool contention_is_tracked(void)
{
    return area && area->tracks_locks;
}

void contention_note_first_use(const volatile void *lock);

static inline void contention_use(const volatile void *lock)
{
    if (atomic_load_explicit(&contention_seen[lock_hash(lock, FIRST_USE_BITS)],
                             memory_order_relaxed) != (uintptr_t)lock)
        contention_note_first_use(lock);
}

/* These enclose a call that may block. `succeeded` is false after a timeout or an error. */
void contention_wait_begin(const volatile void *lock, enum lock_kind kind);
void contention_wait_end(bool succeeded);

enum release {
    RELEASE_ONE, /* of the waiters */
    RELEASE_ALL,
};

void contention_charge(const volatile void *lock, enum lock_kind kind, enum release release);

static inline bool contention_may_have_waiters(const volatile void *lock)
{
    return atomic_load_explicit(&contention_hints[lock_hash(lock, HINT_BITS)],
                                memory_order_relaxed);
}

void contention_note_holder(const volatile void *lock, enum lock_kind kind);

/* Call it after a lock may have been taken, so that a holder that never lets go is known. */
static inline void contention_acquired(const volatile void *lock, enum lock_kind kind)
{
    if (contention_may_have_waiters(lock))
        contention_note_holder(lock, kind);
}

/* Call it before the lock is really let go. */
static inline void contention_release(const volatile void *lock, enum lock_kind kind,
                                      enum release release)
{
    if (contention_may_have_waiters(lock))
        contention_charge(lock, kind, release);
}

/* Which thread came last to a barrier is known only afterwards. It did not wait, and is charged. */
void contention_barrier_begin(const volatile void *barrier);
void contention_barrier_end(bool came_last);

/* In a new child, whose locks are its own. */
void contention_forget(void);
