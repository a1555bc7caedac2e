/* One CPU's ring of perf records. It belongs to an idle event on dwell itself, so it outlives every
 * thread of the target whose events write to it. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"

#include <linux/perf_event.h>

struct ring {
    int descriptor; /* readable after each `wake_bytes` */
    struct perf_event_mmap_page *header;
    size_t size;
    uint64_t head, tail;
    struct buffer straddling;
};

/* What all events that share a ring must agree on. */
struct perf_event_attr ring_attributes(void);
int perf_open(const struct perf_event_attr *attributes, int pid, int cpu, int group,
              unsigned flags);

/* These fail with errno set. `size` is a power of two. */
MUST_USE bool ring_open(struct ring *ring, int cpu, size_t wake_bytes);
MUST_USE bool ring_map(struct ring *ring, size_t size);
void ring_close(struct ring *ring);

/* Takes note of what the kernel has written so far. */
void ring_refresh(struct ring *ring);
/* The next record of those, valid until the next call. */
bool ring_next(struct ring *ring, struct cursor *record);
