/* A loaded store in the form that deflates best, for the viewer's page. Every row keeps its id, and
 * every function and process its label. Only the build that packed it can unpack it, so this is no
 * file format.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "store/store.h"

/* Texts repeat themselves and numbers only seem to, so each is deflated in its own way. */
struct packed_store {
    struct buffer texts, numbers;
};

/* The times of samples, but not of waits, are rounded down to a multiple of `time_step_ns`. A text
 * that no row refers to is left empty. */
void store_pack(const struct store *store, uint64_t time_step_ns, struct packed_store *packed);

/* Fills an empty store. The bytes are trusted. */
void store_unpack(struct cursor *texts, struct cursor *numbers, struct store *store);
