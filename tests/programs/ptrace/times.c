/* Spends CPU time in ways that a sampler by stops can miss, and says how much each way took.
 * Usage: times SCENE [ARGUMENT...] */
#define _GNU_SOURCE
#include "workloads/truth.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PARTS = 4
};

/* Shared with child processes. */
static struct part {
    const char *name;
    _Atomic uint64_t ns;
} * parts;

#define TIMED(index, function, ...)                                                                \
    do {                                                                                           \
        uint64_t began_ = cpu_ns();                                                                \
        function(__VA_ARGS__);                                                                     \
        parts[index].name = #function;                                                             \
        parts[index].ns += cpu_ns() - began_;                                                      \
    } while (0)

/* Reading the CPU clock is a system call, at which the scheduler likes to switch. */
#define WORKER(name)                                                                               \
    REAL static void name(long microseconds)                                                       \
    {                                                                                              \
        SPIN(microseconds *spins_per_microsecond);                                                 \
    }

static long spins_per_microsecond = 1000;

WORKER(calibrate)
WORKER(creator)
WORKER(brief)
WORKER(briefer)
WORKER(compute)

static void *short_life(void *odd)
{
    if (odd)
        TIMED(1, brief, 600);
    else
        TIMED(2, briefer, 200);
    return NULL;
}

static void spawn(long count, int forks)
{
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        TIMED(0, creator, 200);
        if (!forks) {
            pthread_create(&thread, NULL, short_life, i % 2 ? &thread : NULL);
            pthread_join(thread, NULL);
        } else if (fork()) {
            wait(NULL);
        } else {
            short_life(i % 2 ? &thread : NULL);
            _exit(0);
        }
    }
}

static void *member(void *barrier)
{
    pthread_barrier_wait(barrier);
    for (int i = 0; i < 4; i++) {
        TIMED(0, brief, 50);
        usleep(100000);
    }
    return NULL;
}

static void crowd(long count)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_barrier_t barrier;
    pthread_attr_t small;
    pthread_barrier_init(&barrier, NULL, count);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], &small, member, &barrier))
            exit(1);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

REAL static void short_calls(void)
{
    for (int i = 0; i < 2000; i++) {
        SPIN(spins_per_microsecond / 2);
        syscall(SYS_getppid);
    }
}

static char *fresh_pages(size_t size, int flags)
{
    char *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (pages == MAP_FAILED)
        exit(1);
    return pages;
}

REAL static void long_call(size_t size)
{
    munmap(fresh_pages(size, MAP_POPULATE), size);
}

REAL static void faults(char *pages, size_t size)
{
    for (size_t i = 0; i < size; i += 4096)
        pages[i] = 1;
}

static void enter_kernel(long rounds)
{
    const size_t size = 2 << 20;
    char *pages = fresh_pages(size, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (long i = 0; i < rounds; i++) {
        TIMED(0, compute, 2000);
        TIMED(1, short_calls);
        TIMED(2, long_call, 8 * size);
        TIMED(3, faults, pages, size);
        madvise(pages, size, MADV_DONTNEED);
    }
}

/* The kernel's thread polls an empty ring for as long as it is told to. */
static void poll_ring(long milliseconds)
{
    struct io_uring_params parameters = {.flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 10000};
    int ring = (int)syscall(SYS_io_uring_setup, 4, &parameters);
    if (ring < 0 || syscall(SYS_io_uring_enter, ring, 0, 0, IORING_ENTER_SQ_WAKEUP, NULL, 0) < 0)
        exit(77);
    printf("%d\n", getpid());
    fflush(stdout);
    uint64_t others = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns();
    TIMED(0, compute, milliseconds * 250);
    usleep(milliseconds * 750);
    truth("worker", (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns() - others) / 1000);
}

REAL static void call_even(void (*work)(long))
{
    work(150 * spins_per_microsecond);
}

REAL static void call_odd(void (*work)(long))
{
    work(50 * spins_per_microsecond);
}

/* Each library gets the addresses of the one before. */
static void swap_libraries(long rounds, char **paths)
{
    for (long i = 0; i < rounds; i++) {
        void *library = dlopen(paths[i % 2], RTLD_NOW);
        void (*work)(long) = (void (*)(long))dlsym(library, i % 2 ? "odd_work" : "even_work");
        if (i % 2)
            TIMED(0, call_odd, work);
        else
            TIMED(1, call_even, work);
        dlclose(library);
    }
}

static void tell_truths(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    for (int i = 0; i < PARTS; i++)
        if (parts[i].name)
            truth(parts[i].name, (double)parts[i].ns / 1000);
    truth("user", 1e6 * (double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec);
    truth("system", 1e6 * (double)usage.ru_stime.tv_sec + (double)usage.ru_stime.tv_usec);
}

static void *outlive(void *milliseconds)
{
    usleep(20000);
    printf("%d\n", getpid());
    fflush(stdout);
    for (long i = 0; i < (long)milliseconds; i++) {
        TIMED(0, compute, 1000);
        wall_ns();
    }
    exit(0);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    long amount = argument(argc, argv, 2, 100);
    parts = mmap(NULL, PARTS * sizeof *parts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                 -1, 0);
    atexit(tell_truths);
    uint64_t began = cpu_ns();
    calibrate(5000);
    spins_per_microsecond = 1 + (long)(5 * MS * 1000 / (cpu_ns() - began));

    pthread_t thread;
    if (!strcmp(scene, "threads") || !strcmp(scene, "forks"))
        spawn(amount, !strcmp(scene, "forks"));
    else if (!strcmp(scene, "crowd"))
        crowd(amount);
    else if (!strcmp(scene, "kernel"))
        enter_kernel(amount);
    else if (!strcmp(scene, "ring"))
        poll_ring(amount);
    else if (!strcmp(scene, "libraries") && argc == 5)
        swap_libraries(amount, argv + 3);
    else if (!strcmp(scene, "leader") && !pthread_create(&thread, NULL, outlive, (void *)amount))
        pthread_exit(NULL);
    else
        return 2;
    return 0;
}
