/* The C library's locks, for --locks. These take effect only when the agent is preloaded. Each
 * tries the lock first, and accounts for a wait only when that fails. */
#include "contention.h"
#include "real.h"

#include <errno.h>

/* Absent before glibc 2.32. */
extern char __libc_single_threaded __attribute__((weak));

/* `try` gives `busy` when it would block, and otherwise what the call itself would have given. */
#define ACQUIRE(name, parameters, arguments, kind, try, busy)                                      \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        if (!contention_is_tracked())                                                              \
            return REAL(name) arguments;                                                           \
        contention_use(lock);                                                                      \
        if (kind == LOCK_MUTEX && is_free_and_alone(lock))                                         \
            return REAL(name) arguments;                                                           \
        int result = REAL(try)(lock);                                                              \
        if (result == (busy)) {                                                                    \
            contention_wait_begin(lock, kind);                                                     \
            result = REAL(name) arguments;                                                         \
            contention_wait_end(result == 0);                                                      \
        }                                                                                          \
        contention_acquired(lock, kind);                                                           \
        return result;                                                                             \
    }

#define TRY_ACQUIRE(name, type, kind)                                                              \
    EXPORT int name(type *lock)                                                                    \
    {                                                                                              \
        int result = REAL(name)(lock);                                                             \
        contention_acquired(lock, kind);                                                           \
        return result;                                                                             \
    }

#define RELEASE(name, type, kind, release)                                                         \
    EXPORT int name(type *lock)                                                                    \
    {                                                                                              \
        contention_release(lock, kind, release);                                                   \
        return REAL(name)(lock);                                                                   \
    }

/* With one thread the C library locks without an atomic instruction, but tries with one. */
static bool is_free_and_alone(const volatile void *mutex)
{
    return &__libc_single_threaded && __libc_single_threaded && *(const volatile int *)mutex == 0;
}

#define UNTIL const struct timespec *until

ACQUIRE(pthread_mutex_lock, (pthread_mutex_t * lock), (lock), LOCK_MUTEX, pthread_mutex_trylock,
        EBUSY)
ACQUIRE(pthread_mutex_timedlock, (pthread_mutex_t * lock, UNTIL), (lock, until), LOCK_MUTEX,
        pthread_mutex_trylock, EBUSY)
ACQUIRE(pthread_mutex_clocklock, (pthread_mutex_t * lock, clockid_t clock, UNTIL),
        (lock, clock, until), LOCK_MUTEX, pthread_mutex_trylock, EBUSY)
TRY_ACQUIRE(pthread_mutex_trylock, pthread_mutex_t, LOCK_MUTEX)
RELEASE(pthread_mutex_unlock, pthread_mutex_t, LOCK_MUTEX, RELEASE_ALL)

ACQUIRE(mtx_lock, (mtx_t * lock), (lock), LOCK_MUTEX, mtx_trylock, thrd_busy)
ACQUIRE(mtx_timedlock, (mtx_t * lock, UNTIL), (lock, until), LOCK_MUTEX, mtx_trylock, thrd_busy)
TRY_ACQUIRE(mtx_trylock, mtx_t, LOCK_MUTEX)
RELEASE(mtx_unlock, mtx_t, LOCK_MUTEX, RELEASE_ALL)

ACQUIRE(pthread_rwlock_rdlock, (pthread_rwlock_t * lock), (lock), LOCK_RWLOCK,
        pthread_rwlock_tryrdlock, EBUSY)
ACQUIRE(pthread_rwlock_timedrdlock, (pthread_rwlock_t * lock, UNTIL), (lock, until), LOCK_RWLOCK,
        pthread_rwlock_tryrdlock, EBUSY)
ACQUIRE(pthread_rwlock_clockrdlock, (pthread_rwlock_t * lock, clockid_t clock, UNTIL),
        (lock, clock, until), LOCK_RWLOCK, pthread_rwlock_tryrdlock, EBUSY)
ACQUIRE(pthread_rwlock_wrlock, (pthread_rwlock_t * lock), (lock), LOCK_RWLOCK,
        pthread_rwlock_trywrlock, EBUSY)
ACQUIRE(pthread_rwlock_timedwrlock, (pthread_rwlock_t * lock, UNTIL), (lock, until), LOCK_RWLOCK,
        pthread_rwlock_trywrlock, EBUSY)
ACQUIRE(pthread_rwlock_clockwrlock, (pthread_rwlock_t * lock, clockid_t clock, UNTIL),
        (lock, clock, until), LOCK_RWLOCK, pthread_rwlock_trywrlock, EBUSY)
TRY_ACQUIRE(pthread_rwlock_trywrlock, pthread_rwlock_t, LOCK_RWLOCK)
RELEASE(pthread_rwlock_unlock, pthread_rwlock_t, LOCK_RWLOCK, RELEASE_ALL)

ACQUIRE(pthread_spin_lock, (pthread_spinlock_t * lock), (lock), LOCK_SPINLOCK, pthread_spin_trylock,
        EBUSY)
RELEASE(pthread_spin_unlock, pthread_spinlock_t, LOCK_SPINLOCK, RELEASE_ALL)

static void cancelled(void *unused)
{
    (void)unused;
    contention_wait_end(false);
}

/* A thread can be cancelled in these calls, and must then stop counting as a waiter. */
#define CANCELLABLE_WAIT(result, kind, call)                                                       \
    do {                                                                                           \
        contention_wait_begin(lock, kind);                                                         \
        pthread_cleanup_push(cancelled, NULL);                                                     \
        (result) = (call);                                                                         \
        pthread_cleanup_pop(false);                                                                \
        contention_wait_end((result) == 0);                                                        \
    } while (0)

#define CONDITION_WAIT(name, parameters, arguments)                                                \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        if (!contention_is_tracked())                                                              \
            return REAL(name) arguments;                                                           \
        contention_use(lock);                                                                      \
        contention_release(mutex, LOCK_MUTEX, RELEASE_ALL);                                        \
        int result;                                                                                \
        CANCELLABLE_WAIT(result, LOCK_CONDITION, REAL(name) arguments);                            \
        contention_acquired(mutex, LOCK_MUTEX);                                                    \
        return result;                                                                             \
    }

CONDITION_WAIT(pthread_cond_wait, (pthread_cond_t * lock, pthread_mutex_t *mutex), (lock, mutex))
CONDITION_WAIT(pthread_cond_timedwait, (pthread_cond_t * lock, pthread_mutex_t *mutex, UNTIL),
               (lock, mutex, until))
CONDITION_WAIT(pthread_cond_clockwait,
               (pthread_cond_t * lock, pthread_mutex_t *mutex, clockid_t clock, UNTIL),
               (lock, mutex, clock, until))
RELEASE(pthread_cond_signal, pthread_cond_t, LOCK_CONDITION, RELEASE_ONE)
RELEASE(pthread_cond_broadcast, pthread_cond_t, LOCK_CONDITION, RELEASE_ALL)

CONDITION_WAIT(cnd_wait, (cnd_t * lock, mtx_t *mutex), (lock, mutex))
CONDITION_WAIT(cnd_timedwait, (cnd_t * lock, mtx_t *mutex, UNTIL), (lock, mutex, until))
RELEASE(cnd_signal, cnd_t, LOCK_CONDITION, RELEASE_ONE)
RELEASE(cnd_broadcast, cnd_t, LOCK_CONDITION, RELEASE_ALL)

static bool semaphore_is_taken_at_once(sem_t *semaphore)
{
    int saved_errno = errno;
    contention_use(semaphore);
    pthread_testcancel();
    bool taken = REAL(sem_trywait)(semaphore) == 0;
    errno = saved_errno;
    return taken;
}

#define SEMAPHORE_WAIT(name, parameters, arguments)                                                \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        if (!contention_is_tracked())                                                              \
            return REAL(name) arguments;                                                           \
        if (semaphore_is_taken_at_once(lock))                                                      \
            return 0;                                                                              \
        int result;                                                                                \
        CANCELLABLE_WAIT(result, LOCK_SEMAPHORE, REAL(name) arguments);                            \
        return result;                                                                             \
    }

SEMAPHORE_WAIT(sem_wait, (sem_t * lock), (lock))
SEMAPHORE_WAIT(sem_timedwait, (sem_t * lock, UNTIL), (lock, until))
SEMAPHORE_WAIT(sem_clockwait, (sem_t * lock, clockid_t clock, UNTIL), (lock, clock, until))
RELEASE(sem_post, sem_t, LOCK_SEMAPHORE, RELEASE_ONE)

EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    if (!contention_is_tracked())
        return REAL(pthread_barrier_wait)(barrier);
    contention_use(barrier);
    contention_barrier_begin(barrier);
    int result = REAL(pthread_barrier_wait)(barrier);
    /* glibc gives this result to the thread that came last. */
    contention_barrier_end(result == PTHREAD_BARRIER_SERIAL_THREAD);
    return result;
}
