/* Reads a program's source files. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Of a function's lines without code, this many in a row are shown, and so kept. */
enum {
    SOURCE_LONGEST_GAP = 12
};

struct source_contents {
    struct strings lines;
    uint32_t checksum;
    uint64_t modified_ns;
    uint32_t owner;
    bool is_public; /* anyone may read it */
};

/* Takes only a regular file of at most 64 MB, and follows no link in the path. */
MUST_USE struct error *source_contents_read(const char *path, struct source_contents *contents);
void source_contents_free(struct source_contents *contents);
