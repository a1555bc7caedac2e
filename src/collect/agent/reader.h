/* The recorder's side of the area that it shares with the agent. Nothing in it is trusted: records
 * are copied out first and checked then. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "collect/agent/area.h"
#include "process/events/queue.h"
#include "store/rows.h"

/* One checked record. Its times are on CLOCK_MONOTONIC. */
struct agent_message {
    const struct agent_record_kind *kind;
    uint64_t time;
    uint32_t depth;
    bool after_gap;
    const uint8_t *fields; /* as many bytes as its kind says, not aligned */
    const char *name;      /* of TAIL_NAME */
    struct cursor tail;    /* of TAIL_STACK: a struct agent_stack, and the stack's bytes */

    /* The collector sets these before take(). */
    uint32_t pid, tid;
    thread_id thread;
    stack_id stack; /* of TAIL_STACK */
};

enum agent_record_tail {
    TAIL_NONE,
    TAIL_NAME,
    TAIL_STACK,
    TAIL_BYTES,
};

/* The layout of one type of record, and what takes it. */
struct agent_record_kind {
    enum agent_record_type type;
    enum agent_record_tail tail;
    void (*take)(void *client_state, const struct agent_message *message);
    size_t fields_size;
    bool has_marker_time; /* it is stamped by agent_marker_time(), not with CLOCK_MONOTONIC */
    size_t time_fields;   /* so many 64-bit fields at its start are marker times too */
    /* It may be delivered a little early, with a record of its thread before it. That is much
     * cheaper, and right only where its order among other threads' events does not matter. */
    bool is_batched;
    /* From a thread that the source has not seen, it counts as the main thread's. */
    bool is_about_process;
};

struct clock_pair {
    uint64_t cycles, ns;
};

struct agent_reader {
    struct agent_area *area;
    const struct agent_record_kind *kinds[RECORD_TYPE_COUNT]; /* a record of any other is damage */
    int descriptor;
    char *description; /* for AGENT_AREA_VARIABLE */
    bool uses_cycles;
    bool damaged; /* something that was no record has been skipped */
    unsigned drains;
    struct clock_pair first, last;
    struct agent_progress {
        uint32_t offset;
        uint64_t time;
    } progress[AGENT_BLOCKS];
};

/* Close the reader even when this fails. */
MUST_USE struct error *agent_reader_open(struct agent_reader **result);
void agent_reader_close(struct agent_reader *reader);

/* Pushes what was written so far as EVENT_CUSTOM, owned by the reader. Each holds records of one
 * thread, for agent_message_next(). Only those of batched kinds share an event. Returns the bytes.
 */
size_t agent_reader_drain(struct agent_reader *reader, struct event_queue *queue);

/* False at the end, and at a record that is not well formed, which fails the cursor. */
bool agent_message_next(const struct agent_reader *reader, struct cursor *records,
                        struct agent_message *message);
