#include "source/perf/rings.h"

#include "base/system/file.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SMALLEST_COPY = 16 << 10,
    LARGEST_COPY = 65000, /* leaves room in a record's 64 KB for the rest */
    SMALLEST_RING = 64 << 10,
    LARGEST_RING = 32 << 20,
    LARGEST_SIDEBAND_RING = 1 << 20,
    ALL_RINGS = 128 << 20,
    SIDEBAND_SHARE = 16,
};

/* How long a ring should last when nothing reads it. */
#define DELAY_SECONDS 0.06

static size_t sideband_size(size_t samples_size)
{
    return LESSER(GREATER(samples_size / SIDEBAND_SHARE, (size_t)getpagesize()),
                  LARGEST_SIDEBAND_RING);
}

/* A user may lock so much for each CPU, and each process RLIMIT_MEMLOCK on top of that. */
static size_t budget_for_cpu(size_t cpus, uint32_t sharers)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    size_t own = geteuid() ? LESSER(limit.rlim_cur, ALL_RINGS / sharers) : ALL_RINGS / sharers;
    size_t shared = (size_t)file_read_number("/proc/sys/kernel/perf_event_mlock_kb", 0) << 10;
    return own / cpus + shared / sharers;
}

static bool open_cpu(struct cpu_rings *pair, size_t size)
{
    return ring_open(&pair->samples, pair->cpu, size / 2) &&
           ring_open(&pair->sideband, pair->cpu, sideband_size(size) / 4);
}

static struct error *open_all(struct rings *rings, size_t size, bool *is_too_large)
{
    AUTO_FREE char *online = file_read_text("/sys/devices/system/cpu/online");
    AUTO_FREE char *configured = xformat("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    for (char *rest = online ? online : configured, *range; (range = strsep(&rest, ","));) {
        long first = strtol(range, &range, 10), last = *range ? strtol(range + 1, NULL, 10) : first;
        for (long cpu = first; cpu <= last; cpu++) {
            vector_push(&rings->cpus,
                        (struct cpu_rings){(int)cpu, {.descriptor = -1}, {.descriptor = -1}});
            struct cpu_rings *pair = vector_last(&rings->cpus);
            if (!open_cpu(pair, size))
                return error_errno("perf_event_open");
            if (!ring_map(&pair->samples, size) ||
                !ring_map(&pair->sideband, sideband_size(size))) {
                *is_too_large = errno == EPERM || errno == ENOMEM;
                return error_errno("cannot lock memory for samples");
            }
        }
    }
    return NULL;
}

struct error *rings_open(struct rings *rings, uint32_t samples_a_second, uint32_t sharers)
{
    double in_flight = samples_a_second * DELAY_SECONDS + 4;
    size_t budget = budget_for_cpu((size_t)sysconf(_SC_NPROCESSORS_ONLN), sharers);
    size_t size = SMALLEST_RING;
    while (size < LARGEST_RING && (size < in_flight * LARGEST_COPY || size < 4 << 20) &&
           2 * size + sideband_size(2 * size) + 2 * (size_t)getpagesize() <= budget)
        size *= 2;
    for (;; size /= 2) {
        bool is_too_large = false;
        AUTO_ERROR struct error *error = open_all(rings, size, &is_too_large);
        if (!error)
            break;
        rings_close(rings);
        if (!is_too_large || size == SMALLEST_RING)
            return TAKE(error);
    }
    size_t copy = GREATER((size_t)(size / in_flight), LESSER(SMALLEST_COPY, size / 8));
    rings->stack_bytes = (uint32_t)LESSER(copy, LARGEST_COPY) & ~7u;
    return NULL;
}

void rings_close(struct rings *rings)
{
    vector_for_each (pair, &rings->cpus) {
        ring_close(&pair->samples);
        ring_close(&pair->sideband);
    }
    vector_free(&rings->cpus);
}
