/* A row of the table of texts, for the files of this folder. */
#pragma once

#include "store/store.h"

struct text {
    char *bytes; /* with a NUL after them */
    size_t size;
};

/* Adds a text without looking for an equal one, so that it keeps the id that it had in a file. */
text_id text_append(struct store *store, const void *data, size_t size);
