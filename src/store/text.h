/* How a store holds one interned text. Outside store/, use text_at() and text_size(). */
#pragma once

#include "store/store.h"

struct text {
    char *bytes; /* with a NUL after them */
    size_t size;
};

/* Adds a text without looking for an equal one, so that it keeps the id that it had in a file. */
text_id text_append(struct store *store, const void *data, size_t size);
