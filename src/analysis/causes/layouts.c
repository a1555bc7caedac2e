#include "analysis/causes/layouts.h"

#include "base/buffer.h"

enum {
    MOST_LISTED = 6,
    WORD = 8
};

static const struct data_layout *heaviest(const struct store *store, const struct hotspot *hotspot,
                                          bool of_arrays)
{
    AUTO(map_free) struct map weights = {0};
    vector_for_each (id, &hotspot->layouts) {
        const struct data_layout *row = data_layout_at(store, *id);
        if (of_arrays ? row->array : row->type)
            map_insert(&weights, of_arrays ? row->array : row->type)->value += row->weight + 1ull;
    }
    text_id name = (text_id)heaviest_key(&weights);
    vector_for_each (id, &hotspot->layouts) {
        const struct data_layout *row = data_layout_at(store, *id);
        if (name && name == (of_arrays ? row->array : row->type))
            return row;
    }
    return NULL;
}

const struct data_layout *hotspot_array(const struct store *store, const struct hotspot *hotspot)
{
    return heaviest(store, hotspot, true);
}

static int compare_fields(const void *left, const void *right)
{
    const struct layout_field *a = left, *b = right;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : strcmp(a->name, b->name);
}

static void add_field(const struct store *store, const struct data_field *row,
                      struct type_layout *layout)
{
    struct layout_field field = {text_at(store, row->name),
                                 text_at(store, row->type),
                                 row->offset,
                                 row->size,
                                 LESSER(row->use, FIELD_USED),
                                 0};
    if (field.use >= FIELD_LOADED)
        field.used_bytes = row->size <= WORD ? row->size : LESSER(row->used_bytes, row->size);
    vector_for_each (known, &layout->fields) {
        if (compare_fields(known, &field))
            continue;
        known->use = GREATER(known->use, field.use);
        known->used_bytes = GREATER(known->used_bytes, field.used_bytes);
        return;
    }
    vector_push(&layout->fields, field);
}

void hotspot_layout(const struct store *store, const struct hotspot *hotspot,
                    struct type_layout *layout)
{
    const struct data_layout *chosen = heaviest(store, hotspot, false);
    if (!chosen || !chosen->size)
        return;
    *layout = (struct type_layout){.type = text_at(store, chosen->type), .size = chosen->size};
    AUTO(map_free) struct map own = {0};
    vector_for_each (id, &hotspot->layouts)
        if (data_layout_at(store, *id)->type == chosen->type &&
            data_layout_at(store, *id)->size == chosen->size)
            map_insert(&own, *id);
    table_for_each (row, data_field, store)
        if (map_find(&own, row->layout) && (uint64_t)row->offset + row->size <= layout->size)
            add_field(store, row, layout);
    vector_sort(&layout->fields, compare_fields);

    /* The members of a union lie on top of each other. */
    uint32_t used_end = 0, copied_end = 0;
    vector_for_each (field, &layout->fields) {
        if (field->used_bytes && field->offset >= used_end) {
            layout->used_bytes += field->used_bytes;
            used_end = field->offset + field->size;
        } else if (field->use == FIELD_COPIED && field->offset >= GREATER(used_end, copied_end)) {
            layout->copied_bytes += field->size;
            copied_end = field->offset + field->size;
        }
    }
}

char *layout_list_fields(const struct type_layout *layout, enum field_use use)
{
    size_t count = 0, listed = 0;
    vector_for_each (field, &layout->fields)
        count += field->use == use;
    struct buffer list = {0};
    vector_for_each (field, &layout->fields)
        if (field->use == use && listed++ < MOST_LISTED)
            buffer_printf(&list, "%s%s",
                          listed == 1       ? ""
                          : listed == count ? " and "
                                            : ", ",
                          field->name);
    if (count > MOST_LISTED)
        buffer_printf(&list, " and %zu more", count - MOST_LISTED);
    return count ? buffer_take_text(&list) : NULL;
}
