/* The threads that the kernel adds to a process to work for it, such as io_uring's iou-wrk and
 * iou-sqp. They run no user code and no tracer is told of them, so they are found in /proc and
 * never stopped. All of their CPU time is the kernel's. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "process/events/queue.h"
#include "source/ptrace/time/accounting.h"

struct worker {
    struct watch watch;
    struct accounting accounting;
};

/* Of one process. A zeroed one with its `pid` set is ready. */
struct workers {
    uint32_t pid;
    struct VECTOR(struct worker) known;
    uint64_t searched_at; /* any other was born since, unless this is 0 */
    size_t next;
};

/* Looks for new ones. `traced` has the tids of the process's `traced_count` other threads. */
void workers_search(struct workers *workers, struct event_queue *queue, const struct map *traced,
                    size_t traced_count);
/* Pushes the CPU time that up to `most` of them have used. Returns whether there was any. */
bool workers_visit(struct workers *workers, struct event_queue *queue, size_t most);
/* Leaves out what they did since the last visit. */
void workers_skip(struct workers *workers);
void workers_close(struct workers *workers, struct event_queue *queue);
