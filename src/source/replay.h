/* A source that plays scripted events, so that order, fork and loss can be tested exactly. */
#pragma once

#include "base/vector.h"
#include "source/source.h"

struct replay_script {
    /* In the order in which a source would push them, which need not be that of their times. */
    struct VECTOR(struct event *) events;
    uint64_t start, end;
    /* What the source claims to be: only the flags are read. */
    struct source traits;
    uint64_t running_times[16]; /* by series */
    struct rusage usage;        /* of the program; all 0 when it is not known */
};

/* Takes the events out of the script, which must outlive the source. */
struct source *replay_source_open(struct replay_script *script, struct event_queue *queue);
