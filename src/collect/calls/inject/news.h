/* What the tracer's side of counting tells the recorder's, as events in order with the rest. */
#pragma once

#include "base/map.h"
#include "collect/calls/patch/tally_block.h"
#include "collect/calls/patch/trampolines.h"
#include "process/events/queue.h"

/* One file's plan. What the recorder reads of it never changes once it has been told of it. */
struct counted_file {
    struct patch_plan plan;
    uint32_t first_function;
    size_t size; /* of its trampolines */
    struct trampoline_marks marks;
    struct map islands; /* to the address that each is reached from */
};

enum news_kind {
    NEWS_PATCHED,
    NEWS_FAILED, /* a process runs the file unpatched */
    NEWS_CALLS,
    NEWS_INEXACT,
};

struct news {
    enum news_kind kind;
    const struct counted_file *file;
    struct placement placement;
    const char *reason; /* a constant */
    size_t call_count;
    struct tally_slot calls[]; /* since the last news of them */
};

struct news_desk {
    struct event_queue *queue;
};

/* The event's owner is the desk. */
void news_send(const struct news_desk *desk, uint32_t pid, uint32_t tid, const struct news *news,
               const struct tally_slot *calls);
/* Says that no count of the run can be trusted. */
void news_send_inexact(const struct news_desk *desk, const char *reason);
void news_warn(const struct news_desk *desk, const char *format, ...) PRINTF_LIKE(2);
