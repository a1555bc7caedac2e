/* The viewer: one HTML file that holds the program in viewer/ and a profile. */
#pragma once

#include "analysis/code/listing/annotation.h"
#include "base/buffer.h"
#include "import/load.h"

struct page_request {
    const struct query *query;
    const struct query *base; /* what to compare it with, or NULL */
    /* How the profile was named and read, for the commands that the page shows. */
    char *const *operands;
    const struct import_options *import;
    struct source_search search;
    bool no_source;
};

MUST_USE struct error *page_build(const struct page_request *request, struct buffer *page);
