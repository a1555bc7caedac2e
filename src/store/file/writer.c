#include "store/file/writer.h"

#include "base/system/file.h"
#include "store/file/layout.h"
#include "store/file/output_file.h"
#include "store/schema.h"

#include <fcntl.h>
#include <zstd.h>

enum {
    ROWS_IN_BLOCK = 32768,
    FULL_CHUNK = 1 << 20,
    LONGEST_VARINT = 10,
    COMPRESSION_LEVEL = 3,
};

struct writer {
    struct output_file file;
    ZSTD_CCtx *compressor;
    struct buffer block, chunk, packed;
    bool *described; /* by schema index */
    bool started, failed, keeps_old, held;
};

static struct writer *writer_of(struct output_file file)
{
    size_t count;
    schemas_in_order(&count);
    struct writer *writer = xmalloc(sizeof *writer);
    *writer = (struct writer){.file = file,
                              .compressor = ZSTD_createCCtx(),
                              .described = xcalloc(count, sizeof(bool)),
                              .keeps_old = true};
    return writer;
}

struct error *writer_create(const char *path, struct writer **writer)
{
    struct output_file file;
    TRY(output_file_create(&file, path));
    *writer = writer_of(file);
    return NULL;
}

static void append_u32(struct buffer *buffer, uint32_t value)
{
    buffer_append(buffer, &value, sizeof value);
}

static struct error *write_chunk(struct writer *writer)
{
    struct buffer *packed = &writer->packed;
    packed->size = 0;
    if (!writer->started) {
        buffer_append_text(packed, RECORDING_MAGIC);
        append_u32(packed, RECORDING_VERSION);
        writer->started = true;
    }
    if (writer->chunk.size) {
        if (!writer->compressor)
            return error_new("cannot compress the recording: out of memory");
        append_u32(packed, CHUNK_BLOCKS);
        size_t room = ZSTD_compressBound(writer->chunk.size);
        uint8_t *frame = buffer_reserve(packed, sizeof(uint32_t) + room) + sizeof(uint32_t);
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
        size_t size =
            ZSTD_compress2(writer->compressor, frame, room, writer->chunk.data, writer->chunk.size);
        if (ZSTD_isError(size))
            return error_new("cannot compress the recording: %s", ZSTD_getErrorName(size));
        append_u32(packed, (uint32_t)size);
        packed->size += size;
        writer->chunk.size = 0;
    }
    if (!file_write_all(writer->file.descriptor, packed->data, packed->size))
        return error_errno("cannot write %s", writer->file.path);
    return NULL;
}

static struct error *end_block(struct writer *writer, enum block_type type,
                               const struct schema *schema)
{
    buffer_append_uleb(&writer->chunk, type);
    buffer_append_uleb(&writer->chunk, schema->index);
    buffer_append_uleb(&writer->chunk, writer->block.size);
    buffer_append(&writer->chunk, writer->block.data, writer->block.size);
    writer->block.size = 0;
    return writer->chunk.size >= FULL_CHUNK ? write_chunk(writer) : NULL;
}

static struct error *describe_table(struct writer *writer, const struct schema *schema)
{
    if (writer->described[schema->index])
        return NULL;
    writer->described[schema->index] = true;
    buffer_append(&writer->block, schema->name, strlen(schema->name) + 1);
    for (const struct field *field = schema->fields; field != schema->fields + schema->field_count;
         field++) {
        buffer_append(&writer->block, field->name, strlen(field->name) + 1);
        buffer_append_uleb(&writer->block, field->delta ? CODING_DELTA : CODING_PLAIN);
    }
    return end_block(writer, BLOCK_SCHEMA, schema);
}

/* The rows `ids`, or without those the rows from `first` on. */
static void append_columns(struct buffer *block, const struct store *store,
                           const struct schema *schema, const row_id *ids, row_id first,
                           size_t count)
{
    for (size_t column = 0; column < schema->field_count; column++) {
        const struct field *field = &schema->fields[column];
        uint8_t *out = buffer_reserve(block, count * LONGEST_VARINT);
        uint64_t previous = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t value = field_get(field, table_row(store, schema, ids ? ids[i] : first + i));
            uint64_t coded = field->delta ? zigzag_encode(value - previous) : value;
            for (; coded >= 0x80; coded >>= 7)
                *out++ = (uint8_t)(coded | 0x80);
            *out++ = (uint8_t)coded;
            previous = value;
        }
        block->size = (size_t)(out - block->data);
    }
}

static struct error *write_texts(struct writer *writer, const struct store *store, text_id first,
                                 text_id end)
{
    for (text_id id = first; id < end; id++) {
        buffer_append_uleb(&writer->block, text_size(store, id));
        buffer_append(&writer->block, text_at(store, id), text_size(store, id));
        if (id + 1 == end || writer->block.size >= FULL_CHUNK)
            TRY(end_block(writer, BLOCK_ROWS, &text_schema));
    }
    return NULL;
}

static struct error *write_rows(struct writer *writer, const struct store *store,
                                const struct schema *schema, row_id first)
{
    row_id end = store->tables[schema->index].end;
    if (first < end)
        TRY(describe_table(writer, schema));
    if (schema == &text_schema)
        return write_texts(writer, store, first, end);
    for (; first < end; first += ROWS_IN_BLOCK) {
        size_t count = LESSER(end - first, ROWS_IN_BLOCK);
        buffer_append_uleb(&writer->block, count);
        append_columns(&writer->block, store, schema, NULL, first, count);
        TRY(end_block(writer, BLOCK_ROWS, schema));
    }
    return NULL;
}

static int compare_ids(const void *one, const void *other)
{
    return COMPARE(*(const row_id *)one, *(const row_id *)other);
}

static struct error *write_edits(struct writer *writer, const struct store *store,
                                 const struct schema *schema)
{
    struct table *table = &store->tables[schema->index];
    row_id *ids = table->rewritten.items;
    vector_sort(&table->rewritten, compare_ids);
    size_t count = 0;
    for (size_t i = 0; i < table->rewritten.count; i++)
        if (ids[i] != (count ? ids[count - 1] : 0))
            ids[count++] = ids[i];
    table->rewritten.count = 0;
    if (!count)
        return NULL;
    buffer_append_uleb(&writer->block, count);
    for (size_t i = 0; i < count; i++)
        buffer_append_uleb(&writer->block, ids[i] - (i ? ids[i - 1] : 0));
    append_columns(&writer->block, store, schema, ids, 0, count);
    return end_block(writer, BLOCK_EDITS, schema);
}

static struct error *write_tables(struct writer *writer, struct store *store, bool whole)
{
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++) {
        TRY(write_rows(writer, store, schemas[i],
                       whole ? 1 : store->tables[schemas[i]->index].saved));
        if (!whole)
            TRY(write_edits(writer, store, schemas[i]));
    }
    return write_chunk(writer);
}

static struct error *write_and_publish(struct writer *writer, struct store *store, bool whole)
{
    if (writer->failed)
        return NULL;
    struct error *error = write_tables(writer, store, whole);
    writer->failed = error;
    return error || writer->held ? error : output_file_publish(&writer->file, writer->keeps_old);
}

struct error *writer_flush(struct writer *writer, struct store *store, bool forget)
{
    struct error *error = write_and_publish(writer, store, false);
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++) {
        struct table *table = &store->tables[schemas[i]->index];
        table->saved = table->end;
        table->rewritten.count = 0;
        if (forget && schemas[i]->kind == TABLE_STREAM)
            store_clear(store, schemas[i]);
    }
    return error;
}

void writer_hold_back(struct writer *writer, bool held)
{
    writer->held = held;
}

void writer_close(struct writer *writer)
{
    if (!writer)
        return;
    /* Should this write fail, the reader says that the file was cut, which is then true. */
    static const uint32_t end[] = {CHUNK_END, 0};
    if (writer->started && !writer->failed)
        writer->failed = !file_write_all(writer->file.descriptor, end, sizeof end);
    output_file_close(&writer->file);
    ZSTD_freeCCtx(writer->compressor);
    buffer_free(&writer->block);
    buffer_free(&writer->chunk);
    buffer_free(&writer->packed);
    free(writer->described);
    free(writer);
}

static struct error *save_whole(struct store *store, const char *path, bool keep_old)
{
    struct writer *writer;
    TRY(writer_create(path, &writer));
    writer->keeps_old = keep_old;
    struct error *error = write_and_publish(writer, store, true);
    writer_close(writer);
    return error;
}

struct error *store_save(struct store *store, const char *path)
{
    return save_whole(store, path, true);
}

struct error *store_save_to(struct store *store, int descriptor, const char *name)
{
    struct writer *writer = writer_of(
        (struct output_file){fcntl(descriptor, F_DUPFD_CLOEXEC, 0), .path = xstrdup(name)});
    struct error *error = write_and_publish(writer, store, true);
    writer_close(writer);
    return error;
}

struct error *store_save_over(struct store *store, const char *path)
{
    return save_whole(store, path, false);
}
