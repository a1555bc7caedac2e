/* Gathers the source lines of the machine code that a recording keeps, and copies them into it. */
#pragma once

#include "process/modules.h"

/* A zeroed one is empty. */
struct wanted_source {
    struct map files; /* struct addresses of line numbers, by module and path */
};

/* Adds a site's line, and those at which it was inlined. */
void wanted_source_add(struct wanted_source *wanted, const struct store *store, module_id module,
                       site_id site);
/* Without `with_text`, keeps only what tells later whether a file has changed. */
void wanted_source_keep(struct wanted_source *wanted, struct store *store,
                        const struct modules *modules, bool with_text);
void wanted_source_free(struct wanted_source *wanted);
