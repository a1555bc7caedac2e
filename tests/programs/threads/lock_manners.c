/* Prints what the C library's locks return in their corners, which --locks must not change. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define SHOW(call) printf("%s: %d\n", #call, call)

static pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, robust, busy = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static const struct timespec past = {1, 0};
static long count;

static void *die_holding(void *unused)
{
    pthread_mutex_lock(&robust);
    return unused;
}

static void unlock_plain(void *unused)
{
    (void)unused;
    pthread_mutex_unlock(&plain);
}

static void *wait_for_ever(void *unused)
{
    pthread_mutex_lock(&plain);
    pthread_cleanup_push(unlock_plain, NULL);
    for (;;)
        pthread_cond_wait(&condition, &plain);
    pthread_cleanup_pop(1);
    return unused;
}

static void *count_up(void *unused)
{
    for (int i = 0; i < 100000; i++) {
        pthread_mutex_lock(&busy);
        count++;
        pthread_mutex_unlock(&busy);
    }
    return unused;
}

static void count_in_threads(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, count_up, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    printf("count: %ld\n", count);
    fflush(stdout);
}

static void lock_on_coroutine(void)
{
    static pthread_mutex_t fresh = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&fresh);
    pthread_mutex_timedlock(&fresh, &past);
    pthread_mutex_unlock(&fresh);
}

static void run_coroutine(void)
{
    static char stack[8192];
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, lock_on_coroutine, 0);
    swapcontext(&outer, &inner);
}

static void end_threads_badly(void)
{
    pthread_t thread;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    pthread_create(&thread, NULL, die_holding, NULL);
    pthread_join(thread, NULL);
    SHOW(pthread_mutex_lock(&robust));

    void *result;
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    usleep(10000);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    SHOW(result == PTHREAD_CANCELED);
}

int main(void)
{
    errno = ENOTTY;
    SHOW(pthread_mutex_lock(&checked));
    SHOW(pthread_mutex_lock(&checked));
    SHOW(pthread_mutex_lock(&recursive) + pthread_mutex_lock(&recursive));
    SHOW(pthread_rwlock_wrlock(&rwlock));
    SHOW(pthread_rwlock_rdlock(&rwlock));
    end_threads_badly();
    SHOW(pthread_mutex_lock(&plain));
    SHOW((errno = ENOTTY, pthread_mutex_timedlock(&plain, &past), errno));
    SHOW(pthread_mutex_timedlock(&plain, &past));
    SHOW(pthread_cond_timedwait(&condition, &plain, &past));
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    SHOW((sem_timedwait(&semaphore, &past), errno));
    run_coroutine();

    count_in_threads();
    if (fork() == 0) {
        count_in_threads();
        _exit(0);
    }
    wait(NULL);
    return 7;
}
