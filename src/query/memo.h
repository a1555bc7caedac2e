/* What no option changes need be worked out only once, where many questions are asked of a store
 * that lasts as long as the process does. The viewer's engine is such a reader. */
#pragma once

#include "store/rows.h"

void memo_enable(const struct store *store);

/* The place of one value, which is NULL at first and never freed. NULL unless that was enabled for
 * the store. */
void **memo_place(const struct store *store, const char *name, uint64_t variant);

/* The same for what depends on options, of which only the latest is kept: the questions of one
 * screen share theirs. Under another `key` than before, the old value is released. */
void **memo_last(const struct store *store, const char *name, const char *key,
                 void (*release)(void *value));
/* One text for several, any of which may be NULL. The caller frees it. */
char *memo_key(const char *const *texts, size_t count);

/* Makes query/origin.h work out each answer about the store's functions only once on this
 * thread, until another store or NULL is given. Returns the one before. */
const struct store *origins_remember(const struct store *store);
