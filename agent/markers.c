#include "markers.h"

#include "channel.h"

#define DWELL_DISABLE
#include <dwell.h>

#include <string.h>

enum {
    /* A recorder that has not looked for so long was stopped or killed. */
    SILENCE_NS = 500000000,
};

/* Each record carries it, so that a lost record does not upset the nesting of the rest. */
static PER_THREAD uint32_t task_depth;

uint64_t mark_time(void)
{
    return agent_marker_time(area && area->uses_cycles);
}

/* `name` is NULL for the records that have none. */
static inline __attribute__((always_inline)) void mark(enum agent_record_type type,
                                                       const void *numbers, size_t size,
                                                       const char *name, uint32_t depth)
{
    if (!area)
        return;
    size_t length = name ? strnlen(name, AGENT_LONGEST_NAME) : 0;
    struct agent_record *record = channel_reserve(type, size + (name ? length + 1 : 0));
    if (!record) {
        channel_note_gap();
        return;
    }
    char *payload = (char *)(record + 1);
    if (size)
        memcpy(payload, numbers, size);
    if (name) {
        memcpy(payload + size, name, length);
        payload[size + length] = '\0';
    }
    record->depth = depth < UINT16_MAX ? (uint16_t)depth : UINT16_MAX;
    bool switches_sampling = type == RECORD_START || type == RECORD_STOP;
    record->time = agent_marker_time(!switches_sampling && area->uses_cycles);
    channel_commit();
}

static const char *or_unnamed(const char *name)
{
    return name && *name ? name : "(unnamed)";
}

/* A paused source takes no samples until the recorder wakes it, so the first start waits for that.
 * It spins, since sleeping takes a system call. */
static void wait_for_samples(void)
{
    area->wants_samples = true;
    uint64_t asked = agent_monotonic();
    while (!area->samples_always) {
        uint64_t heartbeat = area->heartbeat_ns;
        if (agent_monotonic() > (heartbeat < asked ? heartbeat : asked) + SILENCE_NS)
            return;
    }
}

void mark_start(void)
{
    if (!area)
        return;
    if (area->paused && !area->samples_always)
        wait_for_samples();
    area->paused = false;
    mark(RECORD_START, NULL, 0, NULL, 0);
}

void mark_stop(void)
{
    if (!area)
        return;
    mark(RECORD_STOP, NULL, 0, NULL, 0);
    area->paused = true;
    area->wants_samples = true;
}

void mark_frame_begin(const char *name)
{
    mark(RECORD_FRAME_BEGIN, NULL, 0, or_unnamed(name), 0);
}

void mark_frame_end(const char *name)
{
    mark(RECORD_FRAME_END, NULL, 0, or_unnamed(name), 0);
}

void mark_whole_frame(const char *name, uint64_t begin, uint64_t end)
{
    const uint64_t times[] = {begin, end};
    mark(RECORD_FRAME_WHOLE, times, sizeof times, or_unnamed(name), 0);
}

void mark_task_begin(const char *name)
{
    mark(RECORD_TASK_BEGIN, NULL, 0, or_unnamed(name), task_depth++);
}

void mark_task_end(void)
{
    if (task_depth)
        mark(RECORD_TASK_END, NULL, 0, NULL, --task_depth);
}

void mark_counter(const char *name, double value)
{
    mark(RECORD_COUNTER, &value, sizeof value, or_unnamed(name), 0);
}

void mark_thread_name(const char *name)
{
    mark(RECORD_THREAD_NAME, NULL, 0, or_unnamed(name), 0);
}

EXPORT const struct dwell_calls dwell_agent_calls = {
    mark_start,      mark_stop,     mark_frame_begin, mark_frame_end,
    mark_task_begin, mark_task_end, mark_counter,
};
