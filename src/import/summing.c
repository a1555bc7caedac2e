#include "import/summing.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "store/file/reader.h"
#include "store/tables/sample.h"
#include "store/tables/waits/span.h"
#include "store/tables/waits/wakeup.h"

enum {
    MOST_UNSUMMED = 1 << 18
};

struct summing {
    struct VECTOR(struct sample) samples;
    struct map row_of_key; /* an index plus one */
    bool has_summed;
    struct buffer *others; /* the rows of the other stream tables, by the schema's index */
};

/* Only samples of about equal weight are joined, so that their sum still tells their variance. */
static uint64_t key_of(const struct sample *sample)
{
    uint64_t each = sample->count > 1 ? sample->weight / sample->count : sample->weight;
    uint32_t size_class = sample->count ? 64 - (uint32_t)__builtin_clzll(each | 1) : 0;
    return hash_mix(hash_mix(0, map_key_pair(sample->thread, sample->stack)),
                    map_key_pair(sample->measure, size_class));
}

static void add_sample(struct summing *summing, const struct sample *sample)
{
    if (summing->samples.count >= MOST_UNSUMMED) {
        struct map_entry *entry = map_insert(&summing->row_of_key, key_of(sample));
        struct sample *sum = &summing->samples.items[entry->value ? entry->value - 1 : 0];
        if (entry->value && sample->count <= UINT32_MAX - sum->count &&
            sample->weight <= UINT64_MAX - sum->weight) {
            sum->weight += sample->weight;
            sum->count += sample->count;
            summing->has_summed = true;
            return;
        }
        entry->value = summing->samples.count + 1;
    }
    vector_push(&summing->samples, *sample);
}

static bool is_kept_whole(const struct schema *schema)
{
    return schema->kind == TABLE_STREAM && schema != &sample_schema && schema != &span_schema &&
           schema != &wakeup_schema;
}

static struct error *take_part(void *context, const struct store *store)
{
    struct summing *summing = context;
    table_for_each (sample, sample, store)
        add_sample(summing, sample);
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (const struct schema *const *schema = schemas; schema < schemas + count; schema++)
        if (is_kept_whole(*schema))
            buffer_append(&summing->others[(*schema)->index], table_row(store, *schema, 1),
                          (store->tables[(*schema)->index].end - 1) * (*schema)->row_size);
    return NULL;
}

static void put_rows(struct store *store, const struct schema *schema, const void *rows,
                     size_t size)
{
    if (!size)
        return;
    row_id first = store_extend(store, schema, size / schema->row_size);
    memcpy(table_row(store, schema, first), rows, size);
}

struct error *recording_read_summed(const void *data, size_t size, struct store *store)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    struct summing summing = {.others = xcalloc(count, sizeof(struct buffer))};
    struct error *error = recording_read_in_parts(data, size, store, take_part, &summing);
    map_free(&summing.row_of_key);
    put_rows(store, &sample_schema, summing.samples.items,
             summing.samples.count * sizeof(struct sample));
    vector_free(&summing.samples);
    for (size_t i = 0; i < count; i++) {
        struct buffer *rows = &summing.others[schemas[i]->index];
        put_rows(store, schemas[i], rows->data, rows->size);
        buffer_free(rows);
    }
    free(summing.others);
    for (run_id id = 1; summing.has_summed && id < run_end(store); id++)
        run_edit(store, id)->has_times = false;
    return error;
}
