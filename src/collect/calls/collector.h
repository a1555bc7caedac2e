/* Counts each call exactly, by patching the entries of functions in a launched program. */
#pragma once

#include "collect/interface/collector.h"

struct calls_options {
    bool enabled;
    const char *in; /* a pattern for functions and libraries; NULL: those of the program itself */
};

extern const struct collector collector_calls;
