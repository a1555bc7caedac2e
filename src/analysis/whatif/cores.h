/* The cores of a replay, shared out much as Linux does. Each has a queue of threads, which get
 * equal parts of it. A thread stays on its core unless another has fewer, so of three threads on
 * two cores one runs at full speed. Threads are counted from 1. */
#pragma once

#include "analysis/whatif/due.h"

enum work_manner {
    WORK_STEADY,
    WORK_POOLED, /* drawn from one list, so its threads come out as if they had equal parts */
    WORK_FITFUL, /* in many brief turns, each of which avoids a core with steady work */
};

struct cores {
    struct replayed_core *items;
    size_t count;
    struct core_user *users; /* by thread */
    struct due_heap events;  /* of cores; some are outdated */
    double pull_ns;
};

/* A core that falls idle takes a thread from another's queue after `pull_ns`. */
void cores_open(struct cores *cores, size_t count, size_t threads, double pull_ns);
void cores_close(struct cores *cores);

void cores_fork(struct cores *cores, uint32_t parent, uint32_t child);
void cores_run(struct cores *cores, double now, uint32_t thread, double length_ns,
               enum work_manner manner);
/* When the next thing happens, or infinity. */
double cores_next(struct cores *cores);
/* Lets that happen. Returns the thread whose work is done, or 0. */
uint32_t cores_step(struct cores *cores);
