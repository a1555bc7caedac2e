/* Everything that dwell knows about a run is rows in tables, and a store holds one of each table.
 * A table describes its own fields (store/schema.h), so one piece of code writes, reads, checks
 * and merges them all.
 *
 * A row's id is its position. Row 0 of every table is all zeros and stands for "none". Adding a
 * row may move the table's other rows. A store belongs to one thread.
 *
 * Ids rise with age, except in a recorder's store that has had rows evicted: see release.h. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

typedef uint32_t row_id;
typedef row_id text_id;

struct schema;

struct table {
    void *rows;
    row_id end, capacity;            /* `end` is one past the last id */
    row_id saved;                    /* the rows below this one are in the file */
    struct VECTOR(row_id) rewritten; /* those of them that were edited since */
    row_id *index; /* open addressing over the rows from `first_findable` up to `indexed` */
    row_id index_size, first_findable, indexed; /* the last two count as table_id() does */
    row_id *by_age; /* NULL, or all ids: the oldest row's first, and then the `spare` unused ones */
    row_id spare;
};

struct store {
    struct table *tables;
};

struct store *store_new(void);
void store_free(struct store *store);
void auto_store(struct store **store);

/* Texts are interned, and may hold any bytes. Id 0 is "". Their addresses never change. */
text_id text_intern(struct store *store, const char *text);
text_id text_intern_bytes(struct store *store, const void *data, size_t size);
const char *text_at(const struct store *store, text_id id) __attribute__((returns_nonnull));
size_t text_size(const struct store *store, text_id id);

/* The untyped forms of what TABLE() declares. */
row_id store_add(struct store *store, const struct schema *schema, const void *row);
row_id store_intern(struct store *store, const struct schema *schema, const void *row);
void *store_edit(struct store *store, const struct schema *schema, row_id id);
/* Drops all rows of a table that nothing refers to. */
void store_clear(struct store *store, const struct schema *schema);
/* Keeps those rows of such a table that `keep` accepts. */
void store_retain(struct store *store, const struct schema *schema,
                  bool (*keep)(void *context, const struct schema *schema, void *row),
                  void *context);
/* Adds `count` zeroed rows and returns the id of the first. */
row_id store_extend(struct store *store, const struct schema *schema, size_t count);
/* The same, but the caller sets every byte of them. */
row_id store_make_room(struct store *store, const struct schema *schema, size_t count);
