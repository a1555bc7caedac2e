/* The tracer's side of counting: patches each program at its exec and each library as it is loaded,
 * and has each thread given a tally block. */
#pragma once

#include "base/string_map.h"
#include "collect/calls/inject/news.h"
#include "collect/calls/inject/tallies.h"
#include "collect/calls/selection.h"
#include "source/ptrace/hooks.h"

struct patcher {
    struct tracer_hooks overseer;
    struct news_desk desk;
    struct count_selection selection;
    struct string_map files;
    struct map processes;
    struct tallies tallies;
    uint32_t next_function;
};

/* It needs patcher_close() even after a failure, but not before the tracer has stopped. */
MUST_USE struct error *patcher_open(struct patcher *patcher, struct event_queue *queue,
                                    const char *selected);
void patcher_close(struct patcher *patcher);
