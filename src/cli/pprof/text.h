/* pprof's text report. Rows are joined by their labels, so that two builds can be subtracted. */
#pragma once

#include "query/sums/tree.h"

enum pprof_grain {
    GRAIN_FUNCTIONS,
    GRAIN_LINES,
    GRAIN_FILES,
    GRAIN_ADDRESSES,
};

/* The context of pprof_key(), whose keys are texts of `labels`. */
struct pprof_labels {
    enum pprof_grain grain;
    struct store *labels;
};

frame_key pprof_key;

struct pprof_text_options {
    enum pprof_grain grain;
    bool cumulative, drop_negative;
    size_t limit;      /* 0: all rows */
    run_id first_base; /* this run and those after it are subtracted */
};

/* The samples of the base, or the others. Their unit is one period of the first run. */
void pprof_histogram(const struct query *query, run_id first_base, bool of_base,
                     struct stack_histogram *histogram);
void pprof_print_text(const struct query *query, const struct pprof_text_options *options,
                      FILE *stream);
