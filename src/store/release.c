#include "store/release.h"

#include "store/text.h"

#include <sys/mman.h>
#include <unistd.h>

struct row_reference {
    const struct schema *schema;
    row_id id;
};

struct live_rows {
    const struct store *store;
    struct VECTOR(struct row_reference) due; /* live, but their targets may not be yet */
    size_t table_count;
    uint8_t *marks[]; /* by table: a bit for each row */
};

struct live_rows *live_rows_new(const struct store *store)
{
    size_t count;
    schemas_in_order(&count);
    struct live_rows *live = xcalloc(1, sizeof *live + count * sizeof *live->marks);
    live->store = store;
    live->table_count = count;
    for (size_t i = 0; i < count; i++) {
        live->marks[i] = xcalloc(store->tables[i].end / 8 + 1, 1);
        live->marks[i][0] = 1;
    }
    return live;
}

void live_rows_free(struct live_rows **live)
{
    for (size_t i = 0; i < (*live)->table_count; i++)
        free((*live)->marks[i]);
    vector_free(&(*live)->due);
    free(*live);
}

bool live_rows_has(const struct live_rows *live, const struct schema *schema, row_id id)
{
    return live->marks[schema->index][id / 8] >> id % 8 & 1;
}

static void mark(struct live_rows *live, const struct schema *schema, row_id id)
{
    if (live_rows_has(live, schema, id))
        return;
    live->marks[schema->index][id / 8] |= 1 << id % 8;
    vector_push(&live->due, (struct row_reference){schema, id});
}

static void mark_targets(struct live_rows *live, const struct schema *schema, const void *row)
{
    for (size_t i = 0; i < schema->field_count; i++)
        if (schema->fields[i].target)
            mark(live, schema->fields[i].target, (row_id)field_get(&schema->fields[i], row));
}

static void follow(struct live_rows *live)
{
    while (live->due.count) {
        struct row_reference next = live->due.items[--live->due.count];
        mark_targets(live, next.schema, table_row(live->store, next.schema, next.id));
    }
}

void live_rows_add(struct live_rows *live, const struct schema *schema, row_id id)
{
    mark(live, schema, id);
    follow(live);
}

void live_rows_add_targets(struct live_rows *live, const struct schema *schema, const void *row)
{
    mark_targets(live, schema, row);
    follow(live);
}

static void add_all_targets(struct live_rows *live, const struct store *rows,
                            const struct schema *schema)
{
    for (row_id id = 1; id < rows->tables[schema->index].end; id++)
        live_rows_add_targets(live, schema, table_row(rows, schema, id));
}

void live_rows_add_referents(struct live_rows *live, const struct store *rows)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        if (schemas[i]->kind == TABLE_STREAM)
            add_all_targets(live, rows, schemas[i]);
}

static bool has_live_subject(const struct live_rows *live, const struct schema *schema, row_id id)
{
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count;
         field++)
        if (field->target && field->target != &text_schema)
            return live_rows_has(live, field->target,
                                 (row_id)field_get(field, table_row(live->store, schema, id)));
    return true;
}

static void add_facts_of(struct live_rows *live, const struct schema *schema)
{
    AUTO(vector_free) struct VECTOR(row_id) ids = {0};
    for (row_id rank = 1; rank < table_count(live->store, schema); rank++)
        if (has_live_subject(live, schema, table_id(live->store, schema, rank)))
            vector_push(&ids, table_id(live->store, schema, rank));
    size_t most = schema->rules->most_kept;
    for (size_t i = 0; i < ids.count; i++)
        if (!most || i < most || i + most >= ids.count)
            live_rows_add(live, schema, ids.items[i]);
}

void live_rows_add_facts(struct live_rows *live)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        if (schemas[i]->kind == TABLE_FACTS)
            add_facts_of(live, schemas[i]);
}

static bool has_live_key(void *marks, struct map_entry *entry)
{
    return ((const uint8_t *)marks)[entry->key / 8] >> entry->key % 8 & 1;
}

void live_rows_filter(const struct live_rows *live, const struct schema *schema, struct map *map)
{
    map_retain(map, has_live_key, live->marks[schema->index]);
}

void store_release(struct store *store, const struct schema *schema, struct live_rows *live)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        if (schemas[i] != schema)
            add_all_targets(live, store, schemas[i]);
    struct table *table = &store->tables[schema->index];
    size_t page = (size_t)getpagesize(), lead = (uintptr_t)table->rows % page;
    size_t pages = (lead + table->end * schema->row_size) / page;
    AUTO_FREE bool *is_needed = xcalloc(pages + 1, sizeof *is_needed);
    for (row_id id = 1; id < table->end; id++) {
        if (!live->marks[schema->index][id / 8]) {
            id |= 7;
        } else if (live_rows_has(live, schema, id)) {
            is_needed[(lead + id * schema->row_size) / page] = true;
            is_needed[(lead + (id + 1) * schema->row_size - 1) / page] = true;
        }
    }
    /* The first and the last page are shared with other memory. */
    for (size_t first = 1, end; first < pages; first = end + 1) {
        for (end = first; end < pages && !is_needed[end];)
            end++;
        if (end > first)
            madvise((char *)table->rows + first * page - lead, (end - first) * page, MADV_DONTNEED);
    }
    table->first_findable = table->indexed = table->end;
    if (table->index_size)
        memset(table->index, 0, table->index_size * sizeof *table->index);
}

/* The lowest ids are given out first, so that the table's end falls back after a burst. */
static void evict_table(struct store *store, const struct schema *schema,
                        const struct live_rows *live)
{
    struct table *table = &store->tables[schema->index];
    row_id *by_age = xmalloc(table->capacity * sizeof *by_age), count = 0, end = 1;
    for (row_id rank = 0; rank < table_count(store, schema); rank++) {
        row_id id = table_id(store, schema, rank);
        void *row = table_row(store, schema, id);
        if (live_rows_has(live, schema, id)) {
            by_age[count++] = id;
            end = GREATER(end, id + 1);
            continue;
        }
        if (schema == &text_schema)
            free(((struct text *)row)->bytes);
        memset(row, 0, schema->row_size);
    }
    if (count != table_count(store, schema))
        table->index_size = 0;
    table->end = end;
    table->spare = end - count;
    for (row_id id = 1; id < end; id++)
        if (!live_rows_has(live, schema, id))
            by_age[count++] = id;
    free(table->by_age);
    table->by_age = by_age;
}

void store_evict(struct store *store, const struct live_rows *live)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        if (schemas[i]->kind != TABLE_STREAM)
            evict_table(store, schemas[i], live);
}
