/* One live run: starts or finds the target, feeds the recorder, and writes as it goes. */
#pragma once

#include "job/rank.h"
#include "record/record.h"
#include "record/sinks/sink.h"

/* What the runs of one recording share. */
struct session {
    const struct record_options *options;
    struct store *store;
    struct sink *sink;
    struct job_rank rank;
    const char *path;
    int signals, listener;
    bool has_told_of_source;
};

MUST_USE struct error *session_run(struct session *session, struct front_outcome *outcome);
