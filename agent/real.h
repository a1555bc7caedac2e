/* The functions that the agent stands in front of. */
#pragma once

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <threads.h>
#include <unistd.h>

/* glibc has it, but in no header. */
int pivot_root(const char *new_root, const char *old_root);

/* What the headers of older releases lack. */
#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif
#if !__GLIBC_PREREQ(2, 30)
int pthread_mutex_clocklock(pthread_mutex_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockrdlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockwrlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int pthread_cond_clockwait(pthread_cond_t *, pthread_mutex_t *, clockid_t, const struct timespec *);
int sem_clockwait(sem_t *, clockid_t, const struct timespec *);
#endif

/* clang-format off */
/* The allocator's come first, since dlsym() calls it for a name that it cannot find. */
#define REAL_FUNCTIONS(each) \
    each(malloc) each(free) each(calloc) each(realloc) each(posix_memalign) each(aligned_alloc) \
    each(memalign) each(valloc) each(pvalloc) each(mmap) each(munmap) each(mremap) each(mprotect) \
    each(madvise) each(_exit) \
    each(pthread_mutex_lock) each(pthread_mutex_trylock) each(pthread_mutex_timedlock) \
    each(pthread_mutex_clocklock) each(pthread_mutex_unlock) \
    each(pthread_rwlock_rdlock) each(pthread_rwlock_tryrdlock) each(pthread_rwlock_timedrdlock) \
    each(pthread_rwlock_wrlock) each(pthread_rwlock_trywrlock) each(pthread_rwlock_timedwrlock) \
    each(pthread_rwlock_clockrdlock) each(pthread_rwlock_clockwrlock) each(pthread_rwlock_unlock) \
    each(pthread_spin_lock) each(pthread_spin_trylock) each(pthread_spin_unlock) \
    each(pthread_cond_wait) each(pthread_cond_timedwait) each(pthread_cond_clockwait) \
    each(pthread_cond_signal) each(pthread_cond_broadcast) each(pthread_barrier_wait) \
    each(sem_wait) each(sem_trywait) each(sem_timedwait) each(sem_clockwait) each(sem_post) \
    each(mtx_lock) each(mtx_trylock) each(mtx_timedlock) each(mtx_unlock) \
    each(cnd_wait) each(cnd_timedwait) each(cnd_signal) each(cnd_broadcast) \
    each(setrlimit64) each(prlimit64) each(mlockall) each(setuid) each(setreuid) each(setresuid) \
    each(chroot) each(pivot_root) each(setns)
/* clang-format on */

#define REAL_MEMBER(function) __typeof__(function) *function;

extern struct real_functions {
    REAL_FUNCTIONS(REAL_MEMBER)
} real_functions;

void real_resolve(void);

/* Another library's constructor may lock or allocate before the agent has started. */
#define REAL(function)                                                                             \
    (__builtin_expect(!real_functions.function, 0) ? real_resolve() : (void)0,                     \
     real_functions.function)
