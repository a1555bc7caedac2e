/* Every event that has a name on this machine. */
#pragma once

#include "source/counters/events/pmu.h"

struct catalog_entry {
    char *name; /* as -e takes it */
    char *description;
    const char *kind;  /* "software", "hardware", "cache", "pmu", "vendor" or "tracepoint" */
    char *unavailable; /* why it does not work here, or NULL */
};

struct catalog VECTOR(struct catalog_entry);

/* Lists those whose name, kind or description holds `word` in any case, and tries each. Without a
 * word, tracepoints are left out, as there are thousands. */
MUST_USE struct error *catalog_build(struct catalog *catalog, const struct pmus *pmus,
                                     const char *word);
void catalog_free(struct catalog *catalog);
