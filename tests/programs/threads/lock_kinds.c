/* For each kind of lock, want_KIND() waits while hold_KIND() keeps it for 20 ms, five times over.
 * Truth: the microseconds that each want_KIND() took. */
#include "workloads/truth.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

static pthread_mutex_t the_mutex = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t the_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t the_condition = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t the_spinlock;
static pthread_barrier_t the_barrier;
static sem_t the_semaphore;
static pthread_mutex_t *heap_mutex;
static atomic_int stage;

static void await_stage(int wanted)
{
    while (stage != wanted)
        usleep(200);
}

/* Lets the waiter go, and gives it time to block. */
static void linger(void)
{
    stage = 1;
    await_stage(2);
    usleep(20000);
}

#define PAIR(kind, take, release, want)                                                            \
    REAL void *hold_##kind(void *unused)                                                           \
    {                                                                                              \
        take;                                                                                      \
        linger();                                                                                  \
        release;                                                                                   \
        return unused;                                                                             \
    }                                                                                              \
    REAL void want_##kind(void)                                                                    \
    {                                                                                              \
        stage = 2;                                                                                 \
        want;                                                                                      \
        stage = 0;                                                                                 \
    }

PAIR(mutex, pthread_mutex_lock(&the_mutex), pthread_mutex_unlock(&the_mutex),
     (pthread_mutex_lock(&the_mutex), pthread_mutex_unlock(&the_mutex)))
PAIR(heap, pthread_mutex_lock(heap_mutex), pthread_mutex_unlock(heap_mutex),
     (pthread_mutex_lock(heap_mutex), pthread_mutex_unlock(heap_mutex)))
PAIR(rwlock, pthread_rwlock_wrlock(&the_rwlock), pthread_rwlock_unlock(&the_rwlock),
     (pthread_rwlock_rdlock(&the_rwlock), pthread_rwlock_unlock(&the_rwlock)))
PAIR(spinlock, pthread_spin_lock(&the_spinlock), pthread_spin_unlock(&the_spinlock),
     (pthread_spin_lock(&the_spinlock), pthread_spin_unlock(&the_spinlock)))
PAIR(semaphore, (void)0, sem_post(&the_semaphore), sem_wait(&the_semaphore))
PAIR(barrier, (void)0, pthread_barrier_wait(&the_barrier), pthread_barrier_wait(&the_barrier))
PAIR(condition, (void)0,
     (pthread_mutex_lock(&guard), pthread_cond_signal(&the_condition),
      pthread_mutex_unlock(&guard)),
     pthread_cond_wait(&the_condition, &guard))

REAL void make_heap_lock(void)
{
    heap_mutex = malloc(sizeof *heap_mutex);
    pthread_mutex_init(heap_mutex, NULL);
    pthread_mutex_lock(heap_mutex);
    pthread_mutex_unlock(heap_mutex);
    stage = 0;
}

static void contend(const char *name, void *(*hold)(void *), void (*want)(void))
{
    uint64_t waited = 0;
    for (int round = 0; round < 5; round++) {
        pthread_t holder;
        pthread_create(&holder, NULL, hold, NULL);
        await_stage(1);
        uint64_t start = wall_ns();
        want();
        waited += wall_ns() - start;
        pthread_join(holder, NULL);
    }
    truth(name, waited / 1e3);
}

int main(void)
{
    pthread_spin_init(&the_spinlock, PTHREAD_PROCESS_PRIVATE);
    pthread_barrier_init(&the_barrier, NULL, 2);
    sem_init(&the_semaphore, 0, 0);
    make_heap_lock();
    contend("mutex", hold_mutex, want_mutex);
    contend("heap", hold_heap, want_heap);
    contend("rwlock", hold_rwlock, want_rwlock);
    contend("spinlock", hold_spinlock, want_spinlock);
    contend("semaphore", hold_semaphore, want_semaphore);
    contend("barrier", hold_barrier, want_barrier);
    pthread_mutex_lock(&guard);
    contend("condition", hold_condition, want_condition);
    pthread_mutex_unlock(&guard);
    return 0;
}
