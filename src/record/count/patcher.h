/* The tracer's side of counting: patches each program at its exec and each library as it is loaded,
 * gives each thread a tally block, and sends the counts on. */
#pragma once

#include "record/count/news.h"
#include "record/count/selection.h"
#include "source/ptrace/overseer.h"

struct patcher {
    struct overseer overseer;
    struct news_desk desk;
    struct count_selection selection;
    struct map files, processes;
    struct map clone_flags; /* by the id of the thread that was made with them */
    uint32_t next_function;
    long own_filters; /* seccomp's, which the program inherits */
};

/* It needs patcher_close() even after a failure, but not before the tracer has stopped. */
MUST_USE struct error *patcher_open(struct patcher *patcher, struct event_queue *queue,
                                    const char *selected);
void patcher_close(struct patcher *patcher);
