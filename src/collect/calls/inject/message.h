/* Calls are patched and read on the tracer's thread, and become rows on the recorder's. These
 * messages go from the one to the other, as events in time order with the rest. */
#pragma once

#include "base/map.h"
#include "collect/calls/patch/count_block.h"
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

enum count_message_kind {
    MESSAGE_PATCHED,
    MESSAGE_FAILED, /* a process runs the file unpatched */
    MESSAGE_CALLS,
    MESSAGE_INEXACT,
};

struct count_message {
    enum count_message_kind kind;
    const struct counted_file *file;
    struct placement placement;
    const char *reason; /* a constant */
    size_t call_count;
    struct count_slot calls[]; /* since the last message about them */
};

struct count_channel {
    struct event_queue *queue;
};

/* The event's owner is the channel. */
void count_channel_send(const struct count_channel *channel, uint32_t pid, uint32_t tid,
                        const struct count_message *message, const struct count_slot *calls);
/* Says that no count of the run can be trusted. */
void count_channel_send_inexact(const struct count_channel *channel, const char *reason);
void count_channel_warn(const struct count_channel *channel, const char *format, ...)
    PRINTF_LIKE(2);
