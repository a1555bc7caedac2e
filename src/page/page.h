/* The viewer: one HTML file that holds the program in viewer/, the engine in engine/ and a profile.
 */
#pragma once

#include "analysis/code/listing/annotation.h"
#include "base/buffer.h"
#include "import/load.h"
#include "page/part/left_out.h"
#include "table/json.h"

struct page_request {
    const struct query *query;  /* of all that the page is to hold */
    const struct profile *base; /* what to compare it with, or NULL */
    /* What the page starts with, and repeats in the commands that it shows. */
    char *const *operands;
    const struct query_options *options;
    const struct import_options *import;
    const struct source_search *search; /* where to read source that the recording lacks */
    bool no_source;
    /* These are for a profile that is only a part of its recording. */
    struct strings only; /* what selected it, as OPTION=VALUE */
    json_t *answers;     /* those that need the rest of the run, by their command */
    struct left_out left_out;
};

/* Fails if dwell was built without its engine. */
MUST_USE struct error *page_find_engine(char **path);

/* Takes the source out of the stores where the page is not to hold it. */
MUST_USE struct error *page_build(const struct page_request *request, const char *engine_path,
                                  struct buffer *page);
