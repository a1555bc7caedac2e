/* Joins profiles into one recording. Samples pass through in parts, so memory grows only with the
 * distinct names and stacks. Runs, and with them hosts and ranks, stay apart. */
#pragma once

#include "import/load.h"

struct merge_totals {
    size_t files, runs, ranks, hosts;
};

/* `paths` ends with NULL. After an error `output` is as it was. */
MUST_USE struct error *merge_files(const char *const *paths, const struct import_options *options,
                                   bool no_source, const char *output, struct merge_totals *totals);
