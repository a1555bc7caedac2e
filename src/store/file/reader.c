#include "store/file/reader.h"

#include "base/buffer.h"
#include "store/file/blocks.h"
#include "store/file/layout.h"
#include "store/rows.h"

#include <zstd.h>

/* A small file may not ask for much memory, however well it is compressed. */
#define BASE_ALLOWANCE (UINT64_C(256) << 20)
#define LARGEST_ALLOWANCE (UINT64_C(16) << 30)
enum {
    ALLOWANCE_FOR_EACH_BYTE = 1000
};

struct chunk {
    uint32_t type;
    struct cursor body;
    uint64_t unpacked_size;
};

bool recording_recognise(const void *data, size_t size)
{
    return size >= RECORDING_MAGIC_SIZE && !memcmp(data, RECORDING_MAGIC, RECORDING_MAGIC_SIZE);
}

static bool chunk_next(struct cursor *file, struct chunk *chunk)
{
    chunk->type = cursor_u32(file);
    chunk->body = cursor_slice(file, cursor_u32(file));
    chunk->unpacked_size = 0;
    if (chunk->type == CHUNK_BLOCKS) {
        unsigned long long size =
            ZSTD_getFrameContentSize(chunk->body.at, cursor_left(&chunk->body));
        chunk->unpacked_size = size >= ZSTD_CONTENTSIZE_ERROR ? 0 : size;
    }
    return !file->failed;
}

static bool unpacks_within(struct cursor file, uint64_t allowance)
{
    for (struct chunk chunk; chunk_next(&file, &chunk); allowance -= chunk.unpacked_size)
        if (chunk.unpacked_size > allowance)
            return false;
    return true;
}

static void auto_decompressor(ZSTD_DCtx **decompressor)
{
    ZSTD_freeDCtx(*decompressor);
}

static struct error *too_large(uint64_t allowance)
{
    return error_new("the recording unpacks to more than %llu MB, the limit for a file of its size",
                     (unsigned long long)(allowance >> 20));
}

struct parts {
    stream_taker *take; /* NULL: the rows stay */
    void *context;
    struct error *error;
};

static void hand_over(struct parts *parts, struct store *store)
{
    if (!parts->take)
        return;
    parts->error = parts->take(parts->context, store);
    size_t count;
    const struct schema *const *schemas = schemas_in_order(&count);
    for (size_t i = 0; i < count; i++)
        if (schemas[i]->kind == TABLE_STREAM)
            store_clear(store, schemas[i]);
}

/* Returns how the file falls short, or NULL, and leaves `file` at that place. */
static const char *read_chunks(struct cursor *file, struct block_reader *reader,
                               struct parts *parts)
{
    AUTO(auto_decompressor) ZSTD_DCtx *decompressor = ZSTD_createDCtx();
    AUTO(buffer_free) struct buffer unpacked = {0};
    struct chunk chunk;
    for (struct cursor rest = *file; chunk_next(&rest, &chunk); *file = rest) {
        if (chunk.type == CHUNK_END) {
            *file = rest;
            return cursor_left(file) ? "followed by other data" : NULL;
        }
        if (chunk.type != CHUNK_BLOCKS)
            continue;
        uint8_t *blocks = buffer_reserve(&unpacked, chunk.unpacked_size);
        size_t size = ZSTD_decompressDCtx(decompressor, blocks, chunk.unpacked_size, chunk.body.at,
                                          cursor_left(&chunk.body));
        bool sound = !ZSTD_isError(size) && blocks_read(reader, cursor_over(blocks, size));
        hand_over(parts, reader->store);
        if (!sound || parts->error)
            return "damaged";
    }
    return "cut short";
}

struct error *recording_read(const void *data, size_t size, struct store *store)
{
    return recording_read_in_parts(data, size, store, NULL, NULL);
}

struct error *recording_read_in_parts(const void *data, size_t size, struct store *store,
                                      stream_taker *take, void *context)
{
    if (!recording_recognise(data, size))
        return error_new("not a dwell recording");
    struct cursor file = cursor_over(data, size);
    cursor_bytes(&file, RECORDING_MAGIC_SIZE);
    uint32_t version = cursor_u32(&file);
    if (version > RECORDING_VERSION)
        return error_new("the recording has format version %u, and this dwell reads up to version "
                         "%u: use a newer dwell",
                         version, RECORDING_VERSION);

    uint64_t allowance =
        LESSER(BASE_ALLOWANCE + (uint64_t)size * ALLOWANCE_FOR_EACH_BYTE, LARGEST_ALLOWANCE);
    if (!unpacks_within(file, allowance))
        return too_large(allowance);
    AUTO(block_reader_free) struct block_reader reader = {.store = store, .allowance = allowance};
    struct parts parts = {take, context, NULL};
    const char *fault = read_chunks(&file, &reader, &parts);
    TRY(parts.error);
    if (reader.too_large)
        return too_large(allowance);
    size_t offset = size - cursor_left(&file);
    if (fault && run_end(store) == 1)
        return error_new("the recording is %s at byte %zu, before any data", fault, offset);
    if (fault)
        run_warn(store, 0, "The recording is %s at byte %zu; only what comes before that is shown.",
                 fault, offset);
    return NULL;
}
