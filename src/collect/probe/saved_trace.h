/* A trace's accesses and registers, kept in the recorder's memory until debug information is read
 * to name the data behind them. */
#pragma once

#include "collect/probe/sharing.h"

struct saved_access {
    uint64_t address;
    const struct decoded_instruction *decoded;
    uint64_t caller; /* the function's own instruction, or 0 */
    float cost;
    uint8_t size;
    bool stores;
    enum field_use use;
    enum access_pattern pattern;
    struct line_user rival; /* its thread is 0 where there is none */
    uint64_t read, written; /* of its line, by the whole trace */
};

struct saved_trace {
    stack_id stack;
    thread_id thread;
    struct VECTOR(struct saved_access) accesses;
    struct snapshots snapshots;
};

/* Replaces the saved accesses and snapshots. The emulator is used to look a few instructions
 * down each way that no branch has gone yet, since a field that is seldom needed is still needed.
 */
void saved_trace_take(struct saved_trace *saved, const struct trace *trace,
                      struct emulator *emulator, const struct trace_request *request);
void saved_trace_free(struct saved_trace *saved);
