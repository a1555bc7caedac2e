#include "source/perf/rings.h"

#include "base/system/file.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SMALLEST_COPY = 16 << 10,
    LARGEST_COPY = 65000, /* leaves room in a record's 64 KB for the rest */
    SMALLEST_RING = 64 << 10,
    LARGEST_RING = 32 << 20,
    LARGEST_SIDEBAND_RING = 1 << 20,
    ALL_RINGS = 128 << 20,
    ROOTS_RING = 2 << 20, /* however many CPUs there are */
    USUAL_RING = 4 << 20,
    SIDEBAND_SHARE = 16,
};

/* How long a ring should last when nothing reads it. */
#define DELAY_SECONDS 0.06

static size_t sideband_size(size_t samples_size)
{
    return LESSER(GREATER(samples_size / SIDEBAND_SHARE, (size_t)getpagesize()),
                  LARGEST_SIDEBAND_RING);
}

static size_t locked_for_cpu(const struct rings *rings, size_t size)
{
    size_t page = (size_t)getpagesize();
    return size + page + (rings->is_shared ? 0 : sideband_size(size) + page);
}

/* A user may lock so much for each CPU of the machine, covered or not, and each process
 * RLIMIT_MEMLOCK on top of that. */
static size_t budget_for_cpu(const struct rings *rings, size_t cpus)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    size_t online = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    size_t own = GREATER(ALL_RINGS, GREATER(online, cpus) * ROOTS_RING) / rings->sharers;
    size_t shared = (size_t)file_read_number("/proc/sys/kernel/perf_event_mlock_kb", 0) << 10;
    size_t all = (geteuid() ? LESSER(limit.rlim_cur, own) : own) +
                 shared * GREATER(online, cpus) / rings->sharers;
    return (all - LESSER(all, rings->locked_bytes)) / cpus;
}

static struct error *open_ring(const struct rings *rings, struct ring *ring, int cpu, size_t size,
                               size_t wake_bytes, bool *is_too_large)
{
    if (!ring_open(ring, cpu, wake_bytes))
        return error_errno("perf_event_open");
    if (!ring_map(ring, size)) {
        *is_too_large = errno == EPERM || errno == ENOMEM;
        return error_errno("cannot lock memory for samples");
    }
    struct epoll_event filling = {.events = EPOLLIN};
    return wake_bytes < size && epoll_ctl(rings->epoll, EPOLL_CTL_ADD, ring->descriptor, &filling)
               ? error_errno("cannot wait for samples")
               : NULL;
}

static double samples_in_flight(const struct rings *rings)
{
    return rings->samples_a_second * DELAY_SECONDS + 4;
}

static struct error *open_pair(const struct rings *rings, struct cpu_rings *pair, size_t size,
                               bool *is_too_large)
{
    /* The kernel wakes the reader for each so many bytes, even if it has read them all. */
    bool rounds_suffice = rings->has_steady_rate && !rings->is_shared &&
                          (double)size >= samples_in_flight(rings) * LARGEST_COPY;
    TRY(open_ring(rings, &pair->samples, pair->cpu, size, rounds_suffice ? size : size / 2,
                  is_too_large));
    if (!rings->is_shared)
        return open_ring(rings, &pair->sideband, pair->cpu, sideband_size(size),
                         sideband_size(size) / 4, is_too_large);
    pair->sideband = ring_second_reader(&pair->samples);
    return NULL;
}

static void close_pairs(struct rings *rings, size_t first)
{
    for (size_t i = first; i < rings->cpus.count; i++) {
        ring_close(&rings->cpus.items[i].samples);
        ring_close(&rings->cpus.items[i].sideband);
    }
}

static struct error *open_pairs(struct rings *rings, size_t first)
{
    size_t count = rings->cpus.count - first, budget = budget_for_cpu(rings, count);
    double in_flight = samples_in_flight(rings);
    size_t size = SMALLEST_RING;
    while (size < LARGEST_RING && (size < in_flight * LARGEST_COPY || size < USUAL_RING) &&
           locked_for_cpu(rings, 2 * size) <= budget)
        size *= 2;
    for (;; size /= 2) {
        bool is_too_large = false;
        AUTO_ERROR struct error *error = NULL;
        for (size_t i = first; i < rings->cpus.count && !error; i++)
            error = open_pair(rings, &rings->cpus.items[i], size, &is_too_large);
        if (!error)
            break;
        close_pairs(rings, first);
        if (!is_too_large || size == SMALLEST_RING)
            return TAKE(error);
    }
    size_t copy = GREATER((size_t)(size / in_flight), LESSER(SMALLEST_COPY, size / 8));
    for (size_t i = first; i < rings->cpus.count; i++)
        rings->cpus.items[i].stack_bytes = (uint32_t)LESSER(copy, LARGEST_COPY) & ~7u;
    rings->locked_bytes += count * locked_for_cpu(rings, size);
    return NULL;
}

struct error *rings_add(struct rings *rings, const struct cpu_mask *cpus)
{
    if (rings->epoll < 0 && (rings->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return error_errno("cannot wait for samples");
    struct cpu_mask lacking = *cpus;
    vector_for_each (pair, &rings->cpus)
        CPU_CLR_S((size_t)pair->cpu, sizeof lacking, lacking.sets);
    size_t first = rings->cpus.count;
    for (int cpu = 0; cpu < MOST_CPUS; cpu++)
        if (cpu_mask_has(&lacking, cpu))
            vector_push(&rings->cpus, (struct cpu_rings){cpu, .samples.descriptor = -1,
                                                         .sideband.descriptor = -1});
    struct error *error = first < rings->cpus.count ? open_pairs(rings, first) : NULL;
    if (error)
        rings->cpus.count = first;
    return error;
}

void rings_close(struct rings *rings)
{
    close_pairs(rings, 0);
    vector_free(&rings->cpus);
    auto_close(&rings->epoll);
}
