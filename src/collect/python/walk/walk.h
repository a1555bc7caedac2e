/* Reads the Python frames of a thread that stands still, though at any instruction.
 *
 * This folder is also compiled into the agent, so it allocates nothing and keeps no state. */
#pragma once

#include "collect/python/walk/layout.h"
#include "collect/python/walk/snapshot.h"

#include <stddef.h>

enum python_memory {
    PYTHON_STATE, /* interpreters, threads and frames */
    PYTHON_CODE,  /* code objects and what they refer to, which stay the same while they live */
};

/* The caller fills in all but the last group. */
struct python_walk {
    const struct python_layout *layout;
    uint64_t runtime; /* the address of _PyRuntime */
    bool (*read)(void *context, enum python_memory memory, uint64_t address, void *bytes,
                 size_t size);
    /* Usually NULL. If not, the walk reads no code and adds no frames. It only visits them, and
     * fails at a code object for which this is false. */
    bool (*knows_code)(void *context, uint64_t address);
    void *context;

    uint64_t native_id; /* the thread's id in its own namespace */
    struct {
        uint64_t start, end;
    } stacks[2]; /* the parts of its stacks that are in use */

    uint8_t *snapshot;
    size_t room;

    size_t size;
    bool failed;  /* something could not be read, or made no sense */
    bool is_full; /* it failed for lack of room */
};

/* A failed read yields 0 and sets `failed`. */
uint64_t python_word(struct python_walk *walk, uint64_t address);

/* Adds the frames of a PyThreadState to the snapshot, if they are this thread's. Returns whether
 * it has added any. */
bool python_walk_thread(struct python_walk *walk, uint64_t thread);
/* The same for every PyThreadState, of which a thread has one in each interpreter that it has
 * entered. Returns one that had frames, or 0. */
uint64_t python_walk_all(struct python_walk *walk);

/* The next PyInterpreterState, or after 0 the first. */
uint64_t python_next_interpreter(struct python_walk *walk, uint64_t interpreter);
uint64_t python_gil_of(struct python_walk *walk, uint64_t interpreter);
/* A PyThreadState, or 0 while the lock is free. */
uint64_t python_gil_holder(struct python_walk *walk, uint64_t gil);
