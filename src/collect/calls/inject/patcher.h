/* The tracer's side of counting: patches each program at its exec and each library as it is loaded,
 * and has each thread given a count block. */
#pragma once

#include "base/string_map.h"
#include "collect/calls/inject/counting_threads.h"
#include "collect/calls/inject/fault.h"
#include "collect/calls/inject/message.h"
#include "collect/calls/selection.h"
#include "source/ptrace/hooks.h"

struct patcher {
    struct tracer_hooks tracer;
    struct count_channel channel;
    struct count_selection selection;
    struct string_map files;
    struct map processes;
    struct installations installed; /* in any process, since forks inherit them */
    struct counting_threads counting;
    uint32_t next_function;
};

/* It needs patcher_close() even after a failure, but not before the tracer has stopped. */
MUST_USE struct error *patcher_open(struct patcher *patcher, struct event_queue *queue,
                                    const char *selected);
void patcher_close(struct patcher *patcher);
