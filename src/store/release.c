#include "store/release.h"

#include <sys/mman.h>
#include <unistd.h>

static void list_targets(const struct schema *schema, const void *row, const struct schema *target,
                         struct row_ids *ids)
{
    for (size_t i = 0; i < schema->field_count; i++)
        if (schema->fields[i].target == target)
            vector_push(ids, (row_id)field_get(&schema->fields[i], row));
}

void store_list_references(const struct store *store, const struct schema *schema,
                           struct row_ids *ids)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        for (row_id id = 1; schemas[i] != schema && id < store->tables[schemas[i]->index].end; id++)
            list_targets(schemas[i], table_row(store, schemas[i], id), schema, ids);
}

void store_release(struct store *store, const struct schema *schema, const struct row_ids *kept)
{
    struct table *table = &store->tables[schema->index];
    size_t page = (size_t)getpagesize(), lead = (uintptr_t)table->rows % page;
    size_t pages = (lead + table->end * schema->row_size) / page;
    AUTO_FREE bool *is_needed = xcalloc(pages + 1, sizeof *is_needed);
    AUTO_FREE uint8_t *seen = xcalloc(table->end / 8 + 1, 1);
    AUTO(vector_free) struct row_ids due = {0};
    vector_for_each (id, kept)
        vector_push(&due, *id);
    while (due.count) {
        row_id id = due.items[--due.count];
        if (seen[id / 8] >> id % 8 & 1)
            continue;
        seen[id / 8] |= 1 << id % 8;
        is_needed[(lead + id * schema->row_size) / page] = true;
        is_needed[(lead + (id + 1) * schema->row_size - 1) / page] = true;
        list_targets(schema, table_row(store, schema, id), schema, &due);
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
