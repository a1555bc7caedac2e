/* A private file that takes its name only once it holds something, so that a failed start loses
 * no earlier recording. */
#pragma once

#include "base/error.h"

struct output_file {
    int descriptor;
    char *path;
    char *temporary; /* until it is published: the name that it has, or gets if it needs one */
    bool is_nameless;
};

MUST_USE struct error *output_file_create(struct output_file *file, const char *path);
/* With `keep_old`, a file already there becomes PATH.old. On failure the data stays under the
 * temporary name, which the error gives. */
MUST_USE struct error *output_file_publish(struct output_file *file, bool keep_old);
void output_file_close(struct output_file *file);
