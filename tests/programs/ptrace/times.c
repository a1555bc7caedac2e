/* Spends CPU time in ways that a sampler by stops can miss, and says how much each way took.
 * Usage: times crowd THREADS | kernel ROUNDS | libraries ROUNDS EVEN.so ODD.so */
#define _GNU_SOURCE
#include "workloads/truth.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PARTS = 4
};

static struct part {
    const char *_Atomic name;
    _Atomic uint64_t ns;
} parts[PARTS];

#define TIMED(index, function, ...)                                                                \
    do {                                                                                           \
        uint64_t began_ = cpu_ns();                                                                \
        function(__VA_ARGS__);                                                                     \
        parts[index].name = #function;                                                             \
        parts[index].ns += cpu_ns() - began_;                                                      \
    } while (0)

#define WORKER(name)                                                                               \
    REAL static void name(long microseconds)                                                       \
    {                                                                                              \
        SPIN(microseconds *spins_per_microsecond);                                                 \
    }

static long spins_per_microsecond = 1000;

WORKER(calibrate)
WORKER(brief)
WORKER(compute)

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

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    long amount = argument(argc, argv, 2, 100);
    uint64_t began = cpu_ns();
    calibrate(5000);
    spins_per_microsecond = 1 + (long)(5 * MS * 1000 / (cpu_ns() - began));

    if (!strcmp(scene, "crowd"))
        crowd(amount);
    else if (!strcmp(scene, "kernel"))
        enter_kernel(amount);
    else if (!strcmp(scene, "libraries") && argc == 5)
        swap_libraries(amount, argv + 3);
    else
        return 2;
    tell_truths();
    return 0;
}
