/* The report of `dwell sweep`, which sets the builds and thread counts that it ran side by side. */
#pragma once

#include "analysis/code/remarks.h"
#include "analysis/diff/statistics.h"
#include "query/query.h"
#include "table/result.h"

struct variant {
    const char *name, *folder;
    const char *compiler, *flags; /* either may be NULL */
    long threads;                 /* that were asked for, or 0 */
    size_t build;                 /* the first variant that has its compiler and flags */
    struct remarks remarks;       /* the compiler's; only in the variant that `build` names */
    uint64_t output_hash;
    bool output_varies; /* between its own runs */
    struct profile profile;
    struct query query;

    struct estimate wall, cpu; /* sweep_report() works these out */
};

void variant_free(struct variant *variant);

MUST_USE struct error *sweep_report(struct variant *variants, size_t count, struct result *result);

/* The parts of sweep_report(). */

/* Adds the current row's hottest functions and waits. */
void sweep_add_profile(struct result *result, const struct variant *variant);
void sweep_add_loops(struct result *result, const struct variant *variants, size_t count);
void sweep_add_scaling(struct result *result, const struct variant *variants, size_t count);
/* The variant of the same build with the fewest threads, or with the most. */
const struct variant *variant_by_threads(const struct variant *variants, size_t count, size_t build,
                                         bool most);
