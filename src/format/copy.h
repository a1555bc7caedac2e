/* Adds one store's rows to another, renumbering references and joining equal names. Runs stay
 * apart. This is how recordings are merged and how a flight recorder drops its past. */
#pragma once

#include "format/schema.h"

struct copy_filter {
    /* Sees each row of a stream table, and may change this copy of it, whose references are still
     * those of `from`. False leaves it out. */
    bool (*keep)(void *context, const struct schema *schema, void *row);
    void *context;
    bool prune_entities; /* copy a process, thread or the like only where something refers to it */
};

/* `filter` may be NULL. */
void store_copy(struct store *to, const struct store *from, const struct copy_filter *filter);

/* The time of a row, or false when its table has none. */
bool row_time(const struct schema *schema, const void *row, uint64_t *time_ns);
