/* Adds one store's rows to another, renumbering references and joining equal names. Runs stay
 * apart. This is how recordings are merged and how a flight recorder drops its past. */
#pragma once

#include "store/schema.h"

struct copy_filter {
    /* Sees each row of a stream table, and may change this copy of it, whose references are still
     * those of `from`. False leaves it out. */
    bool (*keep)(void *context, const struct schema *schema, void *row);
    /* Decides on each row of a table of facts that no copied row refers to. It `is_attached` if
     * all the rows that it refers to are copied anyway. NULL keeps them all. */
    bool (*keep_fact)(void *context, const struct schema *schema, const void *row,
                      bool is_attached);
    void *context;
    bool prune_entities; /* copy a process, thread or the like only where something refers to it */
};

/* `filter` may be NULL. */
void store_copy(struct store *to, const struct store *from, const struct copy_filter *filter);

/* The same in two steps, for a recording that is read in parts. The first copies every row but
 * those of the stream tables. The second adds the stream rows of a store with the same ids. */
struct table_copy;
struct table_copy *store_copy_names(struct store *to, const struct store *from);
void store_copy_streams(struct store *to, const struct store *from,
                        const struct table_copy *copies);
void table_copies_free(struct table_copy **copies);
