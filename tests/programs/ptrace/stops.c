/* Spins 30 frames deep and times the interruptions that are a profiler's: those in which it was
 * stopped, or ran a handler of SIGPROF. Usage: stops [TOTAL_MS] */
#define _GNU_SOURCE
#include "workloads/truth.h"

#include <signal.h>
#include <sys/resource.h>

enum {
    SHORTEST_NS = 1000,
    MOST_GAPS = 1 << 16
};

static uint64_t gaps[MOST_GAPS];
static size_t gap_count;
static struct sigaction profiler;
static volatile long signals;

static void count_signal(int signal, siginfo_t *information, void *context)
{
    signals++;
    profiler.sa_sigaction(signal, information, context);
}

static long interruptions(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + signals;
}

REAL void watch(uint64_t span)
{
    long known = interruptions();
    for (uint64_t last = wall_ns(), end = last + span; last < end && gap_count < MOST_GAPS;) {
        uint64_t now = wall_ns();
        if (now - last > SHORTEST_NS) {
            if (interruptions() > known)
                gaps[gap_count++] = now - last;
            known = interruptions();
            now = wall_ns();
        }
        last = now;
    }
}

REAL void descend(int depth, uint64_t span)
{
    volatile char padding[256];
    padding[0] = 0;
    if (depth > 0)
        descend(depth - 1, span);
    else
        watch(span);
    (void)padding[0];
}

static int compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
    sigaction(SIGPROF, NULL, &profiler);
    struct sigaction counting = profiler;
    counting.sa_sigaction = count_signal;
    if (profiler.sa_flags & SA_SIGINFO)
        sigaction(SIGPROF, &counting, NULL);
    descend(30, argument(argc, argv, 1, 1000) * MS);
    qsort(gaps, gap_count, sizeof *gaps, compare);
    size_t middle = gap_count / 2, high = gap_count * 9 / 10;
    truth("count", (double)gap_count);
    truth("median_us", (double)gaps[middle] / 1e3);
    truth("ninetieth_us", (double)gaps[high] / 1e3);
    return 0;
}
