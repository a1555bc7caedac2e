/* Lets a long recording give back the memory of rows that it no longer needs. Whoever holds an id
 * marks that row as live, which marks all that it refers to. The rest can then go, in one of two
 * ways. Live rows keep their ids in both. */
#pragma once

#include "store/schema.h"

/* No row may be added to the store while these exist. */
struct live_rows;

struct live_rows *live_rows_new(const struct store *store);
void live_rows_free(struct live_rows **live);

void live_rows_add(struct live_rows *live, const struct schema *schema, row_id id);
/* For a row that is not in the store, such as a sample that waits to be added. */
void live_rows_add_targets(struct live_rows *live, const struct schema *schema, const void *row);
/* The same for all rows of the stream tables of `rows`, whose ids are those of the store. */
void live_rows_add_referents(struct live_rows *live, const struct store *rows);
/* Comes last. A fact lives as long as the first row that it refers to, texts aside. */
void live_rows_add_facts(struct live_rows *live);
/* True for id 0. */
bool live_rows_has(const struct live_rows *live, const struct schema *schema, row_id id);
/* Removes the entries whose key is the id of a row that is not live. */
void live_rows_filter(const struct live_rows *live, const struct schema *schema, struct map *map);

/* For a store that is saved bit by bit, and has been. Other tables keep the rows that they refer
 * to, and live rows their neighbours in memory. New rows may still refer to a released one; it only
 * reads as zeros here. Interning no longer finds any present row, so an equal one gets a new id. */
void store_release(struct store *store, const struct schema *schema, struct live_rows *live);

/* For a store of which only copies are saved. Zeroes all rows that are not live, and gives their
 * ids to later ones. So whatever knows such an id must forget it. */
void store_evict(struct store *store, const struct live_rows *live);
