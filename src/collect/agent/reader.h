/* The recorder's side of the area that it shares with the agent. Nothing in it is trusted: records
 * are copied out first and checked then. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "collect/agent/area.h"
#include "process/events/queue.h"

struct clock_pair {
    uint64_t cycles, ns;
};

struct agent_reader {
    struct agent_area *area;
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
MUST_USE struct error *agent_reader_open(bool tracks_locks, struct agent_reader **result);
void agent_reader_close(struct agent_reader *reader);

/* Pushes what was written so far as EVENT_CUSTOM, owned by the reader. Each holds records of one
 * thread, for agent_message_next(). Only those of tasks and counters share an event. */
void agent_reader_drain(struct agent_reader *reader, struct event_queue *queue);

/* One record, with its times on CLOCK_MONOTONIC. */
struct agent_message {
    enum agent_record_type type;
    uint64_t time;
    uint64_t begin, end; /* of a whole frame */
    uint32_t depth;
    bool after_gap;
    double value;
    const char *name;
    struct agent_lock_event lock;
    struct cursor stack;
};

/* False at the end, and at a record that is not well formed, which fails the cursor. */
bool agent_message_next(struct cursor *records, struct agent_message *message);
