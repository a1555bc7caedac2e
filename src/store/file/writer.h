/* Appends new and edited rows to a recording: see docs/internals/recording-format.md. */
#pragma once

#include "base/error.h"
#include "store/store.h"

struct writer;

/* Creates the file with mode 0600, following no link. It takes its name at the first flush, when a
 * file already there becomes PATH.old; closed before that, it leaves no trace. */
MUST_USE struct error *writer_create(const char *path, struct writer **writer);
/* Saves what changed since the last call. With `forget`, then drops the rows of stream tables.
 * After a failure the file is whole up to the call before, and later calls write nothing. */
MUST_USE struct error *writer_flush(struct writer *writer, struct store *store, bool forget);
/* Keeps the file from taking its name, until a flush after this is called again with false. */
void writer_hold_back(struct writer *writer, bool held);
void writer_close(struct writer *writer);

/* Writes the whole of a store, whatever was saved of it before. */
MUST_USE struct error *store_save(struct store *store, const char *path);
/* The same to a descriptor, which stays open. Errors call it `name`. */
MUST_USE struct error *store_save_to(struct store *store, int descriptor, const char *name);
/* As store_save(), but a file already there is replaced at one stroke instead of kept. */
MUST_USE struct error *store_save_over(struct store *store, const char *path);
