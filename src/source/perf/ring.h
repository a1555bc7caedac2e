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
    size_t most_held; /* of the bytes that it has held at once. The reader may reset this */
    struct buffer straddling;
};

/* What all events that share a ring must agree on. */
struct perf_event_attr ring_attributes(void);
int perf_open(const struct perf_event_attr *attributes, int pid, int cpu, int group,
              unsigned flags);

/* These fail with errno set. `size` is a power of two. */
MUST_USE bool ring_open(struct ring *ring, int cpu, size_t wake_bytes);
MUST_USE bool ring_map(struct ring *ring, size_t size);
/* Goes through the same records at its own pace. It must stay ahead of the first. */
struct ring ring_second_reader(const struct ring *ring);
void ring_close(struct ring *ring);

/* The bytes that are written and not released, at this moment. */
size_t ring_held(const struct ring *ring);
/* Takes note of what the kernel has written so far. */
void ring_refresh(struct ring *ring);
/* The next record of those, valid until the ring is released. */
bool ring_next(struct ring *ring, struct cursor *record);
/* Gives the kernel the room of the records that were read. A second reader does not. */
void ring_release(struct ring *ring);
