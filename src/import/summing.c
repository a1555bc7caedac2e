#include "import/summing.h"

#include "base/buffer.h"
#include "store/file/reader.h"
#include "store/tables/run.h"

enum {
    MOST_UNSUMMED = 1 << 18
};

/* What is kept of one stream table. */
struct table_sums {
    struct buffer rows;
    struct map end_of_key; /* the offset just past the last row with that key */
    bool has_joined;
};

static void add_row(struct table_sums *sums, const struct schema *schema, const void *row)
{
    const struct table_rules *rules = schema->rules;
    size_t size = schema->row_size;
    if (rules->summing == SUMMING_JOINS && sums->rows.size >= MOST_UNSUMMED * size) {
        struct map_entry *end = map_insert(&sums->end_of_key, rules->key(row));
        if (end->value && rules->join(sums->rows.data + end->value - size, row)) {
            sums->has_joined = true;
            return;
        }
        end->value = sums->rows.size + size;
    }
    buffer_append(&sums->rows, row, size);
}

static struct error *take_part(void *context, const struct store *store)
{
    struct table_sums *sums = context;
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++) {
        const struct schema *schema = schemas[i];
        if (schema->kind != TABLE_STREAM || schema->rules->summing == SUMMING_DROPS)
            continue;
        for (row_id id = 1; id < store->tables[schema->index].end; id++)
            add_row(&sums[schema->index], schema, table_row(store, schema, id));
    }
    return NULL;
}

/* Frees the sums. */
static void put_rows(struct store *store, const struct schema *schema, struct table_sums *sums)
{
    map_free(&sums->end_of_key);
    if (sums->rows.size) {
        row_id first = store_extend(store, schema, sums->rows.size / schema->row_size);
        memcpy(table_row(store, schema, first), sums->rows.data, sums->rows.size);
    }
    buffer_free(&sums->rows);
    for (run_id id = 1; sums->has_joined && id < run_end(store); id++)
        run_edit(store, id)->has_times = false;
}

struct error *recording_read_summed(const void *data, size_t size, struct store *store)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    AUTO_FREE struct table_sums *sums = xcalloc(count, sizeof *sums);
    struct error *error = recording_read_in_parts(data, size, store, take_part, sums);
    for (size_t i = 0; i < count; i++)
        put_rows(store, schemas[i], &sums[schemas[i]->index]);
    return error;
}
