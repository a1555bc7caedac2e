#include "source/perf/ring.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    PREFETCHED = 3
};

struct perf_event_attr ring_attributes(void)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

int perf_open(const struct perf_event_attr *attributes, int pid, int cpu, int group, unsigned flags)
{
    return (int)syscall(SYS_perf_event_open, attributes, pid, cpu, group,
                        flags | PERF_FLAG_FD_CLOEXEC);
}

bool ring_open(struct ring *ring, int cpu, size_t wake_bytes)
{
    struct perf_event_attr attributes = ring_attributes();
    attributes.watermark = 1;
    attributes.wakeup_watermark = (uint32_t)wake_bytes;
    *ring = (struct ring){.descriptor = perf_open(&attributes, 0, cpu, -1, 0)};
    return ring->descriptor >= 0;
}

bool ring_map(struct ring *ring, size_t size)
{
    void *mapped = mmap(NULL, (size_t)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED,
                        ring->descriptor, 0);
    if (mapped == MAP_FAILED)
        return false;
    ring->header = mapped;
    ring->size = size;
    return true;
}

struct ring ring_second_reader(const struct ring *ring)
{
    return (struct ring){.descriptor = -1, .header = ring->header, .size = ring->size};
}

void ring_close(struct ring *ring)
{
    if (ring->descriptor >= 0) {
        if (ring->header)
            munmap(ring->header, (size_t)getpagesize() + ring->size);
        close(ring->descriptor);
    }
    buffer_free(&ring->straddling);
    *ring = (struct ring){.descriptor = -1};
}

static const uint8_t *byte_at(const struct ring *ring, uint64_t position)
{
    return (const uint8_t *)ring->header + getpagesize() + (position & (ring->size - 1));
}

void ring_refresh(struct ring *ring)
{
    ring->head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
    if (ring->tail < ring->head)
        __builtin_prefetch(byte_at(ring, ring->tail));
}

size_t ring_held(const struct ring *ring)
{
    return __atomic_load_n(&ring->header->data_head, __ATOMIC_RELAXED) - ring->header->data_tail;
}

void ring_release(struct ring *ring)
{
    size_t held = ring_held(ring);
    ring->most_held = GREATER(ring->most_held, held);
    if (ring->header->data_tail != ring->tail)
        __atomic_store_n(&ring->header->data_tail, ring->tail, __ATOMIC_RELEASE);
}

bool ring_next(struct ring *ring, struct cursor *record)
{
    if (ring->tail >= ring->head)
        return false;
    const uint8_t *data = byte_at(ring, 0);
    size_t offset = ring->tail & (ring->size - 1), to_end = ring->size - offset;
    size_t size = ((const struct perf_event_header *)(data + offset))->size;
    ring->tail += GREATER(size, sizeof(struct perf_event_header));
    /* Samples are of one size, and each lies on pages of its own that another core has written. */
    for (size_t ahead = 0; ahead < PREFETCHED && ring->tail + ahead * size < ring->head; ahead++)
        __builtin_prefetch(byte_at(ring, ring->tail + ahead * size));
    *record = cursor_over(data + offset, size);
    if (size > to_end) {
        ring->straddling.size = 0;
        buffer_append(&ring->straddling, data + offset, to_end);
        buffer_append(&ring->straddling, data, size - to_end);
        *record = cursor_over(ring->straddling.data, size);
    }
    return true;
}
