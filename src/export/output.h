/* Where a report or an export goes. A file is replaced only once its new contents are whole. */
#pragma once

#include "format/output_file.h"

struct output {
    FILE *stream;
    const char *name; /* for errors */
    bool owns_stream;
    struct output_file file;
};

/* A NULL path means `stream`, and "-" standard output. Use AUTO(output_close). */
MUST_USE struct error *output_open(struct output *output, const char *path, FILE *stream);
/* Checks that all was written, and gives the file its name. */
MUST_USE struct error *output_finish(struct output *output);
void output_close(struct output *output);
