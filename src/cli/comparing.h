/* The options and the report that `dwell diff` and `dwell compare` share. */
#pragma once

#include "analysis/diff/diff_table.h"
#include "cli/reading.h"

struct comparing_options {
    const char *granularity;
    const char *fail_above; /* a text, because 0 is a limit too */
};

extern const struct option_group comparing_option_group;

MUST_USE struct error *comparing_check(const struct comparing_options *options);

struct compared {
    const struct profile *profile;
    const char *name;
    const char *run; /* as --run takes it, or NULL */
};

/* Sets each of the others against the first. `regressed` tells whether --fail-above found one that
 * is slower. */
MUST_USE struct error *comparing_build(const struct comparing_options *options,
                                       const struct query_options *query,
                                       const struct compared *sides, size_t count,
                                       struct result *result, bool *regressed);
