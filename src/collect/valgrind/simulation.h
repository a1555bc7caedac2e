/* Counts every instruction of a program under Valgrind, and writes a recording without times. */
#pragma once

#include "record/record.h"

struct simulation_options {
    const char *in; /* as in struct calls_options */
    bool simulates_caches, no_source;
};

/* As record() does. Of `options` it uses the command, the output and the label. */
MUST_USE struct error *record_simulated(const struct record_options *options,
                                        const struct simulation_options *wanted,
                                        struct record_outcome *outcome);
