/* Where a report or an export goes. A file is replaced only once its new contents are whole, and
 * keeps its permissions. */
#pragma once

#include "store/file/output_file.h"
#include "store/profile/profile.h"

struct output {
    FILE *stream;
    const char *name; /* for errors */
    bool owns_stream;
    struct output_file file;
};

/* A NULL path means `stream`, and "-" standard output. Use AUTO(output_close). */
MUST_USE struct error *output_open(struct output *output, const char *path, FILE *stream);
/* For what holds a profile's stacks or source. A new file is as private as the profile's own files,
 * and none of those is overwritten. */
MUST_USE struct error *output_open_from(struct output *output, const char *path, FILE *stream,
                                        const struct profile *profile);
/* Checks that all was written, and gives the file its name. */
MUST_USE struct error *output_finish(struct output *output);
void output_close(struct output *output);
