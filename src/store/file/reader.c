#include "store/file/reader.h"

#include "base/buffer.h"
#include "base/system/parallel.h"
#include "store/file/blocks.h"
#include "store/file/layout.h"
#include "store/rows.h"

#include <zstd.h>

/* A small file may not ask for much memory, however well it is compressed. */
#define BASE_ALLOWANCE (UINT64_C(256) << 20)
#define LARGEST_ALLOWANCE (UINT64_C(16) << 30)
enum {
    ALLOWANCE_FOR_EACH_BYTE = 1000,
    BATCH_BYTES = 16 << 20,
    BATCH_CHUNKS = 4096,
    DECOMPRESSORS = 8,
    BYTES_A_ROW = 8,
};

struct chunk {
    uint32_t type;
    struct cursor body;
    uint64_t unpacked_size;
    uint8_t *unpacked;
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

/* Chunks that are unpacked side by side. */
struct chunk_batch {
    size_t count;
    struct chunk chunks[BATCH_CHUNKS];
    struct cursor places[BATCH_CHUNKS]; /* the file from each on */
    struct cursor blocks[BATCH_CHUNKS]; /* failed where the chunk is damaged */
    struct buffer unpacked;
    ZSTD_DCtx *decompressors[DECOMPRESSORS];
};

static void auto_batch(struct chunk_batch **batch)
{
    for (size_t i = 0; i < DECOMPRESSORS; i++)
        ZSTD_freeDCtx((*batch)->decompressors[i]);
    buffer_free(&(*batch)->unpacked);
    free(*batch);
}

static void unpack_share(void *context, size_t share)
{
    struct chunk_batch *batch = context;
    ZSTD_DCtx **decompressor = &batch->decompressors[share];
    for (size_t i = share; i < batch->count; i += DECOMPRESSORS) {
        const struct chunk *chunk = &batch->chunks[i];
        *decompressor = *decompressor ?: ZSTD_createDCtx();
        size_t size = ZSTD_decompressDCtx(*decompressor, chunk->unpacked, chunk->unpacked_size,
                                          chunk->body.at, cursor_left(&chunk->body));
        batch->blocks[i] = cursor_over(chunk->unpacked, ZSTD_isError(size) ? 0 : size);
        batch->blocks[i].failed = ZSTD_isError(size);
    }
}

/* Takes chunks off the file until they hold `bytes`, or up to its last or one that is cut short. */
static void unpack_batch(struct chunk_batch *batch, struct cursor *file, uint64_t bytes)
{
    uint64_t size = 0;
    struct chunk chunk;
    batch->count = 0;
    for (struct cursor rest = *file; size < bytes && batch->count < BATCH_CHUNKS &&
                                     chunk_next(&rest, &chunk) && chunk.type != CHUNK_END;
         *file = rest) {
        if (chunk.type != CHUNK_BLOCKS)
            continue;
        batch->places[batch->count] = *file;
        batch->chunks[batch->count++] = chunk;
        size += chunk.unpacked_size;
    }
    uint8_t *room = buffer_reserve(&batch->unpacked, size);
    for (size_t i = 0; i < batch->count; room += batch->chunks[i++].unpacked_size)
        batch->chunks[i].unpacked = room;
    parallel_for(LESSER(batch->count, DECOMPRESSORS), size / BYTES_A_ROW, unpack_share, batch);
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
    AUTO(auto_batch) struct chunk_batch *batch = xcalloc(1, sizeof *batch);
    /* Who takes the rows in parts wants few of them in memory. */
    while (unpack_batch(batch, file, parts->take ? 1 : BATCH_BYTES), batch->count) {
        size_t whole = 0;
        while (whole < batch->count && !batch->blocks[whole].failed)
            whole++;
        size_t sound = blocks_read(reader, batch->blocks, whole) ? whole : reader->unsound;
        hand_over(parts, reader->store);
        if (sound < batch->count || parts->error) {
            *file = batch->places[LESSER(sound, batch->count - 1)];
            return "damaged";
        }
    }
    struct cursor rest = *file;
    struct chunk last;
    if (!chunk_next(&rest, &last))
        return "cut short";
    *file = rest;
    return cursor_left(file) ? "followed by other data" : NULL;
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
