/* What the commands that record share: their options, and the list of collectors. */
#pragma once

#include "cli/option.h"
#include "collect/calls/collector.h"
#include "collect/code/collector.h"
#include "collect/counters/collector.h"
#include "collect/probe/collector.h"
#include "record/record.h"

/* Both groups below are for this. */
struct recording_options {
    struct record_options recorder;
    struct calls_options calls;
    struct code_options code;
    struct counters_options counters;
    struct probe_options probe;
    bool locks, heap;
    long heap_interval; /* implies `heap` */
    double snapshot_over_s;
    long max_snapshots;
    const char *copy; /* on the host of --ssh: the recording's name on the user's machine */
    struct collector_use extra; /* a collector that only this command has, or none */
};

/* Calls record() with all the collectors. */
MUST_USE struct error *recording_run(const struct recording_options *options,
                                     struct record_outcome *outcome);

/* What --snapshot-over and --max-snapshots ask of a flight recorder. */
struct trigger_options recording_trigger(const struct recording_options *options);

/* What to record, and for how long. */
extern const struct option_group target_option_group;
/* What to measure. These suit any command that runs a program under the recorder. */
extern const struct option_group sampling_option_group;
