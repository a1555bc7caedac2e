#include "store/file/blocks.h"

#include "base/system/parallel.h"
#include "store/file/layout.h"
#include "store/text.h"

enum {
    MOST_TABLES = 4096,
    MOST_COLUMNS = 4096,
    BATCH_ROWS = 256,
};

struct stored_column {
    const struct field *field; /* NULL: not known to this version */
    bool delta;
};

struct stored_table {
    const struct schema *schema; /* NULL: not known to this version */
    struct VECTOR(struct stored_column) columns;
};

static const struct schema *schema_named(const char *name)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        if (!strcmp(schemas[i]->name, name))
            return schemas[i];
    return NULL;
}

static const struct field *field_named(const struct schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->field_count; i++)
        if (!strcmp(schema->fields[i].name, name))
            return &schema->fields[i];
    return NULL;
}

static bool read_schema(struct block_reader *reader, uint64_t number, struct cursor *block)
{
    if (map_find(&reader->tables, number) || reader->tables.count >= MOST_TABLES)
        return false;
    struct stored_table *table = xcalloc(1, sizeof *table);
    map_insert(&reader->tables, number)->pointer = table;
    table->schema = schema_named(cursor_text(block));
    while (table->schema && cursor_left(block)) {
        const struct field *field = field_named(table->schema, cursor_text(block));
        uint64_t coding = cursor_uleb(block);
        if (coding > CODING_DELTA || table->columns.count >= MOST_COLUMNS)
            return false;
        vector_push(&table->columns, (struct stored_column){field, coding == CODING_DELTA});
    }
    return !block->failed;
}

static bool spend(struct block_reader *reader, uint64_t bytes)
{
    reader->too_large = bytes > reader->allowance;
    reader->allowance -= LESSER(bytes, reader->allowance);
    return !reader->too_large;
}

static bool read_texts(struct block_reader *reader, struct cursor *block)
{
    while (cursor_left(block)) {
        uint64_t size = cursor_uleb(block);
        const uint8_t *bytes = cursor_bytes(block, size);
        if (block->failed || !spend(reader, size + 3 * sizeof(struct text)))
            return false;
        text_append(reader->store, bytes, size);
    }
    return true;
}

static uint64_t largest_value(const struct store *store, const struct field *field)
{
    if (field->target)
        return store->tables[field->target->index].end - 1;
    return field->is_flag ? 1 : UINT64_MAX >> (64 - 8 * field->size);
}

#define TOP_BITS UINT64_C(0x8080808080808080)

/* The number in the first `size` bytes, of which there are at most 8. */
static inline uint64_t number_at(const uint8_t *at, unsigned size)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word &= ~TOP_BITS >> (64 - 8 * size);
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    return (word & UINT64_C(0x0fffffff)) | (word >> 32) << 28;
}

/* A bit for each of 64 bytes, set where a number ends. */
static inline uint64_t find_ends(const uint8_t *at)
{
    uint64_t ends = 0;
    for (unsigned i = 0; i < 64; i += 8) {
        uint64_t word;
        memcpy(&word, at + i, sizeof word);
        ends |= (~word & TOP_BITS) * UINT64_C(0x0002040810204081) >> 56 << i;
    }
    return ends;
}

/* cursor_uleb() for several, and at least one. It has no branch on each byte, which in a column of
 * mixed lengths is mispredicted, and no number waits for the one before. Returns how many. */
static inline size_t next_numbers(struct cursor *block, uint64_t *numbers, size_t most)
{
    size_t count = 0;
    unsigned start = 0;
    for (uint64_t ends = cursor_left(block) >= 72 ? find_ends(block->at) : 0; ends && count < most;
         ends &= ends - 1) {
        unsigned end = (unsigned)__builtin_ctzll(ends) + 1;
        if (end - start > 8)
            break;
        numbers[count++] = number_at(block->at + start, end - start);
        start = end;
    }
    block->at += start;
    if (!count)
        numbers[count++] = cursor_uleb(block);
    return count;
}

/* Whether each of the next `count` numbers is one byte, as in most columns. */
static bool are_small(const struct cursor *block, size_t count)
{
    if (cursor_left(block) < count)
        return false;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= count; at += sizeof word) {
        memcpy(&word, block->at + at, sizeof word);
        if (word & TOP_BITS)
            return false;
    }
    while (at < count && block->at[at] < 0x80)
        at++;
    return at == count;
}

static void read_numbers(struct cursor *block, uint64_t *numbers, size_t count)
{
    struct cursor rest = *block; /* a copy, which the compiler knows that no number overwrites */
    if (are_small(block, count))
        for (size_t i = 0; i < count; i++)
            numbers[i] = *rest.at++;
    else
        for (size_t i = 0; i < count;)
            i += next_numbers(&rest, numbers + i, count - i);
    *block = rest;
}

/* False if one is above `largest`. The field is a copy, which no store to a row can change. */
static bool fill_column(struct field field, uint64_t largest, char *rows, size_t row_size,
                        const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i] > largest)
            return false;
        field_set(&field, rows + i * row_size, values[i]);
    }
    return true;
}

/* Fills `count` zeroed rows, whose ids are `ids`, or without those run on from `first`. */
static bool read_columns(const struct store *store, const struct stored_table *table,
                         struct cursor *block, char *rows, const row_id *ids, row_id first,
                         size_t count)
{
    size_t row_size = table->schema->row_size;
    vector_for_each (column, &table->columns) {
        const struct field *field = column->field;
        uint64_t values[BATCH_ROWS], last = 0;
        for (size_t done = 0, batch; done < count; done += batch) {
            batch = LESSER(count - done, BATCH_ROWS);
            read_numbers(block, values, batch);
            if (column->delta)
                for (size_t i = 0; i < batch; i++)
                    values[i] = last += zigzag_decode(values[i]);
            if (field && field->target == table->schema)
                for (size_t i = 0; i < batch; i++)
                    if (values[i] >= (ids ? ids[done + i] : first + done + i))
                        return false;
            if (block->failed ||
                (field && !fill_column(*field, largest_value(store, field), rows + done * row_size,
                                       row_size, values, batch)))
                return false;
        }
    }
    return !block->failed;
}

static bool read_count(struct block_reader *reader, const struct schema *schema,
                       struct cursor *block, size_t *count)
{
    *count = cursor_uleb(block);
    return !block->failed && *count <= cursor_left(block) &&
           spend(reader, *count * schema->row_size);
}

static bool decode_rows(const struct store *store, const struct stored_table *table,
                        struct cursor *block, row_id first, size_t count)
{
    char *rows = memset(table_row(store, table->schema, first), 0, count * table->schema->row_size);
    return read_columns(store, table, block, rows, NULL, first, count);
}

static void decode_waiting(void *context, size_t index)
{
    struct block_reader *reader = context;
    struct waiting_block *block = &reader->waiting.items[index];
    block->is_sound =
        decode_rows(reader->store, block->table, &block->columns, block->first, block->count);
}

static bool finish_waiting(struct block_reader *reader)
{
    size_t rows = 0;
    vector_for_each (block, &reader->waiting)
        rows += block->count;
    parallel_for(reader->waiting.count, rows, decode_waiting, reader);
    bool is_sound = true;
    vector_for_each (block, &reader->waiting) {
        if (is_sound && !block->is_sound)
            reader->unsound = block->chunk;
        is_sound &= block->is_sound;
        row_id *end = &reader->store->tables[block->table->schema->index].end;
        *end = is_sound ? *end : LESSER(*end, block->first);
    }
    reader->waiting.count = 0;
    return is_sound;
}

static bool read_rows(struct block_reader *reader, const struct stored_table *table,
                      struct cursor *block)
{
    const struct schema *schema = table->schema;
    if (schema == &text_schema)
        return read_texts(reader, block);
    size_t count;
    if (!read_count(reader, schema, block, &count))
        return false;
    row_id first = store_make_room(reader->store, schema, count);
    if (schema->kind == TABLE_STREAM) {
        vector_push(&reader->waiting,
                    (struct waiting_block){table, *block, reader->unsound, count, .first = first});
        return true;
    }
    if (decode_rows(reader->store, table, block, first, count))
        return true;
    reader->store->tables[schema->index].end = first;
    return false;
}

static bool read_edits(struct block_reader *reader, const struct stored_table *table,
                       struct cursor *block)
{
    const struct schema *schema = table->schema;
    size_t count;
    if (schema == &text_schema || (schema->kind == TABLE_STREAM && !finish_waiting(reader)) ||
        !read_count(reader, schema, block, &count))
        return false;
    AUTO_FREE row_id *ids = xcalloc(count, sizeof *ids);
    uint64_t id = 0;
    for (size_t i = 0; i < count; i++) {
        id += cursor_uleb(block);
        if (!id || id >= reader->store->tables[schema->index].end)
            return false;
        ids[i] = (row_id)id;
    }
    AUTO_FREE char *rows = xcalloc(count, schema->row_size);
    if (!read_columns(reader->store, table, block, rows, ids, 0, count))
        return false;
    for (size_t i = 0; i < count; i++)
        memcpy(table_row(reader->store, schema, ids[i]), rows + i * schema->row_size,
               schema->row_size);
    return true;
}

static bool read_block(struct block_reader *reader, uint64_t type, uint64_t number,
                       struct cursor *block)
{
    if (type == BLOCK_SCHEMA)
        return read_schema(reader, number, block);
    if (type != BLOCK_ROWS && type != BLOCK_EDITS)
        return true;
    const struct stored_table *table = map_pointer(&reader->tables, number);
    if (!table || !table->schema)
        return table;
    return type == BLOCK_ROWS ? read_rows(reader, table, block) : read_edits(reader, table, block);
}

static bool read_chunk(struct block_reader *reader, struct cursor blocks)
{
    while (cursor_left(&blocks)) {
        uint64_t type = cursor_uleb(&blocks);
        uint64_t number = cursor_uleb(&blocks);
        struct cursor block = cursor_slice(&blocks, cursor_uleb(&blocks));
        if (blocks.failed || !read_block(reader, type, number, &block))
            return false;
    }
    return true;
}

bool blocks_read(struct block_reader *reader, const struct cursor *chunks, size_t count)
{
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < count; i++)
        is_sound = read_chunk(reader, chunks[reader->unsound = i]);
    return finish_waiting(reader) && is_sound;
}

void block_reader_free(struct block_reader *reader)
{
    vector_free(&reader->waiting);
    map_for_each (entry, &reader->tables) {
        struct stored_table *table = entry->pointer;
        vector_free(&table->columns);
        free(table);
    }
    map_free(&reader->tables);
}
