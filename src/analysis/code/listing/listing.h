/* Prints annotated source and assembly, for `dwell annotate`, the shell and `dwell pprof`. */
#pragma once

#include "analysis/code/listing/annotation.h"
#include "table/print/print.h"

struct listing_options {
    bool source, assembly; /* both: side by side; neither: the hot parts of each in turn */
    bool as_pattern;       /* see functions_matching() */
    struct source_search search;
};

/* `print` may be NULL. */
MUST_USE struct error *listing_print(const struct query *query, const char *function,
                                     const struct listing_options *options,
                                     const struct print_options *print, FILE *stream);
