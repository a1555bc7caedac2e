/* A trace's accesses and registers, kept in the recorder's memory until debug information is read
 * to say what they were of. */
#pragma once

#include "collect/probe/sharing.h"

struct specimen_access {
    uint64_t address;
    const struct spot *spot;
    uint64_t caller; /* the function's own instruction, or 0 */
    float cost;
    uint8_t size;
    bool stores;
    enum field_use use;
    enum access_pattern pattern;
    struct line_user rival; /* its thread is 0 where there is none */
    uint64_t read, written; /* of its line, by the whole trace */
};

struct specimen {
    stack_id stack;
    thread_id thread;
    struct VECTOR(struct specimen_access) accesses;
    struct snapshots snapshots;
};

/* Replaces the specimen's accesses and snapshots. The emulator is used to look a few instructions
 * down each way that no branch has gone yet, since a field that is seldom needed is still needed.
 */
void specimen_take(struct specimen *specimen, const struct trace *trace, struct emulator *emulator,
                   const struct trace_request *request);
void specimen_free(struct specimen *specimen);
