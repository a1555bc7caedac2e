/* dwell record --push: continuous profiling into a Pyroscope server. */
#pragma once

#include "cli/option.h"
#include "cli/recording.h"

struct push_options {
    const char *url, *name;
    double every_s;
};

extern const struct option_group push_option_group;

/* Without a URL this is just recording_run(). */
MUST_USE struct error *record_and_push(const struct recording_options *options,
                                       const struct push_options *push,
                                       struct record_outcome *outcome);
