#include "store/copy.h"

#include "base/buffer.h"

/* Stands in a renumbering for a row that is wanted and has no new id yet. */
#define WANTED UINT32_MAX

struct table_copy {
    row_id *renumbering;    /* by old id; stream tables have none */
    struct buffer filtered; /* the rows of a stream table that a filter kept */
    const char *stream;
    size_t stream_size;
};

static void want_targets(struct table_copy *copies, const struct schema *schema, const void *row)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        uint64_t id = field->target ? field_get(field, row) : 0;
        if (id)
            copies[field->target->index].renumbering[id] = WANTED;
    }
}

static void choose_stream(struct table_copy *copies, const struct store *from,
                          const struct schema *schema, const struct copy_filter *filter)
{
    struct table_copy *copy = &copies[schema->index];
    row_id end = from->tables[schema->index].end;
    copy->stream = table_row(from, schema, 1);
    copy->stream_size = (end - 1) * schema->row_size;
    if (filter && filter->keep) {
        for (row_id id = 1; id < end; id++) {
            void *row = buffer_reserve(&copy->filtered, schema->row_size);
            memcpy(row, table_row(from, schema, id), schema->row_size);
            if (filter->keep(filter->context, schema, row))
                copy->filtered.size += schema->row_size;
        }
        copy->stream = (const char *)copy->filtered.data;
        copy->stream_size = copy->filtered.size;
    }
    for (size_t at = 0; at < copy->stream_size; at += schema->row_size)
        want_targets(copies, schema, copy->stream + at);
}

/* Last rows first, because a row refers only to earlier ones of its table. */
static void choose_rows(struct table_copy *copies, const struct store *from,
                        const struct schema *schema, const struct copy_filter *filter)
{
    bool pruned = schema->kind == TABLE_NAMES ||
                  (schema->kind == TABLE_ENTITY && filter && filter->prune_entities) ||
                  (schema->kind == TABLE_FACTS && filter && filter->keep_fact);
    row_id *renumbering = copies[schema->index].renumbering;
    for (row_id rank = table_count(from, schema) - 1; rank; rank--) {
        row_id id = table_id(from, schema, rank);
        if (!pruned)
            renumbering[id] = WANTED;
        if (renumbering[id])
            want_targets(copies, schema, table_row(from, schema, id));
    }
}

static void choose_facts(struct table_copy *copies, const struct store *from,
                         const struct schema *schema, const struct copy_filter *filter)
{
    for (row_id rank = 1; rank < table_count(from, schema); rank++) {
        row_id id = table_id(from, schema, rank);
        const void *row = table_row(from, schema, id);
        bool is_attached = true;
        for (size_t i = 0; i < schema->field_count; i++) {
            const struct field *field = &schema->fields[i];
            if (field->target && field->target != &text_schema && field_get(field, row))
                is_attached &= copies[field->target->index].renumbering[field_get(field, row)] != 0;
        }
        if (filter->keep_fact(filter->context, schema, row, is_attached))
            copies[schema->index].renumbering[id] = WANTED;
    }
}

static row_id copy_row(struct store *to, const struct table_copy *copies,
                       const struct schema *schema, const void *original)
{
    char row[schema->row_size];
    memcpy(row, original, sizeof row);
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        if (field->target)
            field_set(field, row, copies[field->target->index].renumbering[field_get(field, row)]);
    }
    bool joins_equals = schema->kind == TABLE_NAMES || schema->kind == TABLE_FACTS;
    return joins_equals ? store_intern(to, schema, row) : store_add(to, schema, row);
}

static void copy_table(struct store *to, const struct store *from, const struct table_copy *copies,
                       const struct schema *schema)
{
    const struct table_copy *copy = &copies[schema->index];
    for (size_t at = 0; at < copy->stream_size; at += schema->row_size)
        copy_row(to, copies, schema, copy->stream + at);
    for (row_id rank = 1; copy->renumbering && rank < table_count(from, schema); rank++) {
        row_id id = table_id(from, schema, rank);
        if (!copy->renumbering[id])
            continue;
        copy->renumbering[id] = schema == &text_schema
                                    ? text_intern_bytes(to, text_at(from, id), text_size(from, id))
                                    : copy_row(to, copies, schema, table_row(from, schema, id));
    }
}

static struct table_copy *table_copies_new(const struct store *from, bool wants_all)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    struct table_copy *copies = xcalloc(count, sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        if (schemas[i]->kind == TABLE_STREAM)
            continue;
        row_id end = from->tables[schemas[i]->index].end;
        row_id *renumbering = copies[schemas[i]->index].renumbering = xcalloc(end, sizeof(row_id));
        for (row_id id = 1; wants_all && id < end; id++)
            renumbering[id] = WANTED;
    }
    return copies;
}

void table_copies_free(struct table_copy **copies)
{
    size_t count;
    schemas_in_order(&count);
    for (size_t i = 0; *copies && i < count; i++) {
        free((*copies)[i].renumbering);
        buffer_free(&(*copies)[i].filtered);
    }
    free(TAKE(*copies));
}

void store_copy(struct store *to, const struct store *from, const struct copy_filter *filter)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    AUTO(table_copies_free) struct table_copy *copies = table_copies_new(from, false);
    for (size_t i = count; i--;)
        (schemas[i]->kind == TABLE_STREAM ? choose_stream : choose_rows)(copies, from, schemas[i],
                                                                         filter);
    if (filter && filter->keep_fact) {
        for (size_t i = 0; i < count; i++)
            if (schemas[i]->kind == TABLE_FACTS)
                choose_facts(copies, from, schemas[i], filter);
        for (size_t i = count; i--;)
            if (schemas[i]->kind != TABLE_STREAM)
                choose_rows(copies, from, schemas[i], filter);
    }
    for (size_t i = 0; i < count; i++)
        copy_table(to, from, copies, schemas[i]);
}

struct table_copy *store_copy_names(struct store *to, const struct store *from)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    struct table_copy *copies = table_copies_new(from, true);
    for (size_t i = 0; i < count; i++)
        copy_table(to, from, copies, schemas[i]);
    return copies;
}

void store_copy_streams(struct store *to, const struct store *from, const struct table_copy *copies)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        for (row_id id = 1;
             schemas[i]->kind == TABLE_STREAM && id < from->tables[schemas[i]->index].end; id++)
            copy_row(to, copies, schemas[i], table_row(from, schemas[i], id));
}
