#include "store/packed/packed.h"

#include "store/packed/columns.h"
#include "store/packed/predict.h"
#include "store/tables/function.h"
#include "store/tables/process.h"
#include "store/text.h"

/* A recording does not save labels, so the schemas lack them. */
static const struct field label_fields[] = {
    {"label", offsetof(struct function, label), sizeof(text_id), .target = &text_schema},
    {"label", offsetof(struct process, label), sizeof(text_id), .target = &text_schema},
};

static size_t packed_field_count(const struct schema *schema)
{
    return schema->field_count + (schema == &function_schema || schema == &process_schema);
}

static const struct field *packed_field(const struct schema *schema, size_t index)
{
    return index < schema->field_count ? &schema->fields[index]
                                       : &label_fields[schema == &process_schema];
}

static struct packed_rows rows_of(const struct store *store, const struct schema *schema)
{
    return (struct packed_rows){table_row(store, schema, 1), store->tables[schema->index].end - 1,
                                schema->row_size};
}

static void pack_texts(const struct store *store, struct buffer *packed)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    text_id end = store->tables[text_schema.index].end;
    AUTO_FREE bool *used = xcalloc(end, sizeof *used);
    for (size_t i = 0; i < count; i++)
        for (size_t column = 0; column < packed_field_count(schemas[i]); column++) {
            const struct field *field = packed_field(schemas[i], column);
            for (row_id id = 1;
                 field->target == &text_schema && id < store->tables[schemas[i]->index].end; id++)
                used[field_get(field, table_row(store, schemas[i], id))] = true;
        }
    for (text_id id = 1; id < end; id++)
        buffer_append_uleb(packed, used[id] ? text_size(store, id) : 0);
    for (text_id id = 1; id < end; id++)
        buffer_append(packed, text_at(store, id), used[id] ? text_size(store, id) : 0);
}

static void unpack_texts(struct cursor *packed, size_t count, struct store *store)
{
    struct cursor sizes = *packed;
    for (size_t i = 0; i < count; i++)
        cursor_uleb(packed);
    for (size_t i = 0; i < count; i++) {
        size_t size = cursor_uleb(&sizes);
        text_append(store, cursor_bytes(packed, size), size);
    }
}

void store_pack(const struct store *store, uint64_t time_step_ns, struct packed_store *packed)
{
    struct buffer *numbers = &packed->numbers;
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    buffer_append_uleb(numbers, time_step_ns);
    for (size_t i = 0; i < count; i++) {
        struct packed_rows rows = rows_of(store, schemas[i]);
        buffer_append(numbers, schemas[i]->name, strlen(schemas[i]->name) + 1);
        buffer_append_uleb(numbers, rows.count);
        if (schemas[i] == &text_schema) {
            pack_texts(store, &packed->texts);
            continue;
        }
        AUTO_FREE void *residues = rows.first = xmemdup(rows.first, rows.count * rows.row_size);
        rows_subtract_prediction(store, schemas[i], time_step_ns, residues);
        for (size_t column = 0; column < packed_field_count(schemas[i]); column++)
            column_pack(rows, packed_field(schemas[i], column), numbers);
    }
}

void store_unpack(struct cursor *texts, struct cursor *numbers, struct store *store)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    uint64_t time_step_ns = cursor_uleb(numbers);
    for (size_t i = 0; i < count; i++) {
        /* Two compilers may register the schemas in different orders. */
        const char *name = cursor_text(numbers);
        const struct schema *const *schema = schemas;
        while (strcmp((*schema)->name, name) != 0)
            schema++;
        size_t rows = cursor_uleb(numbers);
        if (*schema == &text_schema) {
            unpack_texts(texts, rows, store);
            continue;
        }
        store_extend(store, *schema, rows);
        for (size_t column = 0; column < packed_field_count(*schema); column++)
            column_unpack(numbers, packed_field(*schema, column), rows_of(store, *schema));
        rows_add_prediction(store, *schema, time_step_ns);
    }
}
