/* The reading side of dwell as WebAssembly, which the viewer's page runs in a worker. The page asks
 * it with a command line, and gets the command's result as JSON on standard output.
 *
 * The files here stand in for what a browser lacks: files, and the libraries that Debian does not
 * build for WebAssembly. viewer/src/engine/worker.ts is the other side. */
#pragma once

#include "store/profile/profile.h"
#include "table/json.h"

/* What `dwell view` put in the page. See src/page/page.c. */
struct page_contents {
    struct profile profile, base; /* `base.store` is NULL without --base */
    /* The code that was read from files, and the rows of store/tables/page/precomputed.h. */
    struct store *extras;
};

extern struct page_contents page_contents;

/* Once the contents are loaded. */
void precomputed_index(void);

/* Writes a question's answer, and takes the reference over. */
void answer_write(json_t *answer);
