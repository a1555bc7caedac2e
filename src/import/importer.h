/* import/formats/NAME.c defines `const struct importer importer_NAME`. A file's format is told
 * from its contents, never from its name. */
#pragma once

#include "import/load.h"

struct import_input {
    const char *path;
    const uint8_t *data; /* the whole file, with any gzip wrapping taken off; never empty */
    size_t size;
    const struct import_options *options;
};

struct importer {
    const char *name;
    /* A format without a signature is tried after all those that have one. */
    bool lacks_signature;
    bool (*recognise)(const struct import_input *input);
    /* Fills an empty store with at least one run. The loader names the locations whose site is 0,
     * puts the path before an error, and refuses a foreign file that yields nothing. */
    struct error *(*read)(const struct import_input *input, struct store *store);
};

/* Finds the input's format, and reads it into an empty store. */
MUST_USE struct error *import_into(const struct import_input *input, struct store *store);
