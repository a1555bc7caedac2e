/* Counts every instruction of a program under Valgrind, and writes a recording without times. */
#pragma once

#include "record/record.h"

/* As record() does. Uses the command, the output, the label, `count_in` and `no_source`. */
MUST_USE struct error *record_simulated(const struct record_options *options, bool simulates_caches,
                                        struct record_outcome *outcome);
