#include "store/store.h"

#include "base/hash.h"
#include "store/schema.h"
#include "store/text.h"

#include <assert.h>

enum {
    PREFETCHED_ROWS = 16
};

static struct table *table_of(const struct store *store, const struct schema *schema)
{
    return &store->tables[schema->index];
}

struct store *store_new(void)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    struct store *store = xmalloc(sizeof *store);
    store->tables = xcalloc(count, sizeof *store->tables);
    for (size_t i = 0; i < count; i++)
        *table_of(store, schemas[i]) = (struct table){.rows = xcalloc(1, schemas[i]->row_size),
                                                      .end = 1,
                                                      .capacity = 1,
                                                      .saved = 1,
                                                      .first_findable = 1};
    return store;
}

void store_free(struct store *store)
{
    if (!store)
        return;
    const struct table *texts = table_of(store, &text_schema);
    for (row_id id = 1; id < texts->end; id++)
        free(((struct text *)texts->rows)[id].bytes);
    size_t count;
    schemas_in_order(&count);
    for (struct table *table = store->tables; table < store->tables + count; table++) {
        free(table->rows);
        free(table->index);
        free(table->by_age);
        vector_free(&table->rewritten);
    }
    free(store->tables);
    free(store);
}

void auto_store(struct store **store)
{
    store_free(*store);
}

static row_id table_grow(struct table *table, size_t row_size, size_t count)
{
    if (table->spare && count == 1)
        return table->by_age[table->end - table->spare--];
    assert(!table->spare);
    size_t end = table->end + count;
    if (end > table->capacity) {
        size_t capacity = GREATER(end, table->capacity + table->capacity / 2 + (size_t)16);
        /* More rows than ids can tell apart are treated as more than memory can hold. */
        table->rows = xrealloc(table->rows, capacity > INT32_MAX ? SIZE_MAX : capacity, row_size);
        if (table->by_age)
            table->by_age = xrealloc(table->by_age, capacity, sizeof *table->by_age);
        table->capacity = (row_id)capacity;
    }
    for (row_id id = table->end; table->by_age && id < end; id++)
        table->by_age[id] = id;
    table->end = (row_id)end;
    return (row_id)(end - count);
}

row_id store_make_room(struct store *store, const struct schema *schema, size_t count)
{
    return table_grow(table_of(store, schema), schema->row_size, count);
}

row_id store_extend(struct store *store, const struct schema *schema, size_t count)
{
    row_id first = store_make_room(store, schema, count);
    memset(table_row(store, schema, first), 0, count * schema->row_size);
    return first;
}

row_id store_add(struct store *store, const struct schema *schema, const void *row)
{
    /* The row may be one of this table's, which growing moves. */
    char copy[schema->row_size];
    memcpy(copy, row, sizeof copy);
    row_id id = table_grow(table_of(store, schema), sizeof copy, 1);
    memcpy(table_row(store, schema, id), copy, sizeof copy);
    return id;
}

/* Rows are hashed and compared field by field, because their padding is not defined. */
static uint64_t row_hash(const struct schema *schema, const void *row)
{
    if (schema == &text_schema)
        return hash_bytes(((const struct text *)row)->bytes, ((const struct text *)row)->size);
    uint64_t hash = 0;
    for (size_t i = 0; i < schema->field_count; i++)
        hash = hash_mix(hash, field_get(&schema->fields[i], row));
    return hash;
}

static bool rows_equal(const struct schema *schema, const void *one, const void *other)
{
    if (schema == &text_schema) {
        const struct text *first = one, *second = other;
        return first->size == second->size && !memcmp(first->bytes, second->bytes, first->size);
    }
    for (size_t i = 0; i < schema->field_count; i++)
        if (field_get(&schema->fields[i], one) != field_get(&schema->fields[i], other))
            return false;
    return true;
}

/* The slot that holds an equal row, or the empty one where it belongs. */
static row_id *index_slot(const struct store *store, const struct schema *schema, const void *row)
{
    const struct table *table = table_of(store, schema);
    for (uint64_t at = row_hash(schema, row);; at++) {
        row_id *slot = &table->index[at & (table->index_size - 1)];
        if (!*slot || rows_equal(schema, table_row(store, schema, *slot), row))
            return slot;
    }
}

/* The index is made on demand, so that reading a file does not pay for it. */
static row_id *index_find(struct store *store, const struct schema *schema, const void *row)
{
    struct table *table = table_of(store, schema);
    row_id count = table_count(store, schema), findable = count - table->first_findable;
    if (findable >= table->index_size / 4 * 3) {
        table->index_size = 64;
        while (findable >= table->index_size / 2 && table->index_size < UINT32_C(1) << 31)
            table->index_size *= 2;
        free(table->index);
        table->index = xcalloc(table->index_size, sizeof *table->index);
        table->indexed = table->first_findable;
    }
    for (row_id ahead = table->indexed; table->indexed < count; table->indexed++) {
        for (; ahead < LESSER(table->indexed + PREFETCHED_ROWS, count); ahead++) {
            const void *later = table_row(store, schema, table_id(store, schema, ahead));
            __builtin_prefetch(&table->index[row_hash(schema, later) & (table->index_size - 1)]);
        }
        row_id id = table_id(store, schema, table->indexed);
        row_id *slot = index_slot(store, schema, table_row(store, schema, id));
        if (!*slot)
            *slot = id;
    }
    return index_slot(store, schema, row);
}

row_id store_intern(struct store *store, const struct schema *schema, const void *row)
{
    row_id *slot = index_find(store, schema, row);
    if (!*slot) {
        *slot = store_add(store, schema, row);
        table_of(store, schema)->indexed++;
    }
    return *slot;
}

void *store_edit(struct store *store, const struct schema *schema, row_id id)
{
    struct table *table = table_of(store, schema);
    bool noted = table->rewritten.count && *vector_last(&table->rewritten) == id;
    if (id < table->saved && !noted)
        vector_push(&table->rewritten, id);
    return table_row(store, schema, id);
}

void store_clear(struct store *store, const struct schema *schema)
{
    struct table *table = table_of(store, schema);
    table->end = table->saved = 1;
    table->index_size = 0;
    table->rewritten.count = 0;
}

void store_retain(struct store *store, const struct schema *schema,
                  bool (*keep)(void *context, const struct schema *schema, void *row),
                  void *context)
{
    struct table *table = table_of(store, schema);
    row_id end = table->end;
    store_clear(store, schema);
    for (row_id id = 1; id < end; id++) {
        void *row = table_row(store, schema, id);
        if (keep(context, schema, row))
            memmove(table_row(store, schema, table->end++), row, schema->row_size);
    }
}

text_id text_append(struct store *store, const void *data, size_t size)
{
    struct text text = {memcpy(xmalloc(size + 1), data, size), size};
    text.bytes[size] = '\0';
    row_id id = table_grow(table_of(store, &text_schema), sizeof text, 1);
    *(struct text *)table_row(store, &text_schema, id) = text;
    return id;
}

text_id text_intern_bytes(struct store *store, const void *data, size_t size)
{
    if (!size)
        return 0;
    row_id *slot = index_find(store, &text_schema, &(struct text){(char *)data, size});
    if (!*slot) {
        *slot = text_append(store, data, size);
        table_of(store, &text_schema)->indexed++;
    }
    return *slot;
}

text_id text_intern(struct store *store, const char *text)
{
    return text ? text_intern_bytes(store, text, strlen(text)) : 0;
}

const char *text_at(const struct store *store, text_id id)
{
    return id ? ((const struct text *)table_row(store, &text_schema, id))->bytes : "";
}

size_t text_size(const struct store *store, text_id id)
{
    return ((const struct text *)table_row(store, &text_schema, id))->size;
}
