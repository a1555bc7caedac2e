/* Reads a recording into an empty store. Every reference in it is then within its table. */
#pragma once

#include "base/error.h"
#include "store/store.h"

bool recording_recognise(const void *data, size_t size);

/* A file that is cut or damaged part way yields what precedes that, and a warning row. */
MUST_USE struct error *recording_read(const void *data, size_t size, struct store *store);

/* The same in little memory: after each chunk, `take` sees the rows that it added to the stream
 * tables, and these are then dropped. */
typedef struct error *stream_taker(void *context, const struct store *store);
MUST_USE struct error *recording_read_in_parts(const void *data, size_t size, struct store *store,
                                               stream_taker *take, void *context);
