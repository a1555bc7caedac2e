/* An exporter writes a profile in another tool's format. A file export/formats/NAME.c defines
 * `const struct exporter exporter_NAME`, and the build finds it. */
#pragma once

#include "query/query.h"

struct exporter {
    const char *name;
    const char *summary; /* one line */
    bool is_binary;      /* so it is not written to a terminal */
    /* The caller opens the stream, checks it for write errors, and replaces the user's file only
     * after a success. */
    struct error *(*write)(const struct query *query, FILE *stream);
    bool needs_samples; /* of the query's metric, since its readers refuse an empty profile */
};

/* All exporters by name, up to a NULL. */
extern const struct exporter *const exporters[];
const char *exporter_name(size_t index);

/* A NULL path is standard output. */
MUST_USE struct error *export_write(const char *format, const struct query *query,
                                    const char *path);
