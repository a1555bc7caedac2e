/* The figures of `dwell stat`: what was counted, and the ratios that follow from it. The same
 * counters always give the same list, so the figures of several runs can be set side by side. */
#pragma once

#include "cli/stat/run.h"

enum figure_unit {
    FIGURE_NANOSECONDS,
    FIGURE_BYTES,
    FIGURE_COUNT,
    FIGURE_RATIO,
    FIGURE_PERCENT,
    FIGURE_OWN_UNIT, /* the counter's */
};

struct figure {
    const char *name;
    const char *about; /* a few words, or NULL */
    enum figure_unit unit;
    double value;                  /* NAN when it was not measured */
    const char *unavailable;       /* why not */
    double counted;                /* the fraction of the time for which it had a counter, or NAN */
    const struct counter *counter; /* that asks for it, or NULL */
    bool user_only, some_cores;    /* as in struct counter */
    bool is_derived;
    bool is_detail; /* an input of a derived figure that says little by itself */
};

struct figures VECTOR(struct figure);

void figures_build(struct figures *figures, const struct counters *counters,
                   const struct stat_counts *counts);
/* NULL or NAN when there is none. An event is found whatever alias and modifiers it was given. */
const struct figure *figures_find(const struct figures *figures, const char *name);
double figures_value(const struct figures *figures, const char *name);

/* Of one figure over several runs. Runs that did not measure it are left out. */
struct figure_spread {
    size_t runs;
    double mean, deviation, least, most; /* `deviation` is NAN for fewer than two */
};

/* Makes each figure's mean, and one spread for each, which the caller frees. */
struct figure_spread *figures_average(const struct figures *runs, size_t run_count,
                                      struct figures *means);
