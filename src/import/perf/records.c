#include "import/perf/records.h"

#include "base/buffer.h"
#include "base/system/progress.h"

#include <zstd.h>

enum {
    UNPACK_STEP = 256 << 10,
    MOST_RECORDS = 100000000,
    /* Idle stack copies of the largest size come near 3,000. */
    LARGEST_RATIO = 10000,
};

#define MOST_UNPACKED (UINT64_C(16) << 30)

struct record_visit {
    perf_record_visitor *visit;
    void *context;
    ZSTD_DStream *stream;   /* one runs through all the compressed records */
    struct buffer unpacked; /* the start of a record whose rest is yet to come */
    uint64_t records, packed_size, unpacked_size;
};

static void walk_free(struct record_visit *walk)
{
    ZSTD_freeDStream(walk->stream);
    buffer_free(&walk->unpacked);
}

/* Leaves `record` empty when the bytes end before it does. */
static struct error *take_record(struct record_visit *walk, struct cursor *bytes,
                                 struct cursor *record)
{
    struct perf_event_header header = perf_header_of(*bytes);
    *record = cursor_over(NULL, 0);
    if (cursor_left(bytes) < sizeof header || header.size > cursor_left(bytes))
        return NULL;
    if (header.size < sizeof header)
        return error_new("a record has the impossible size %u", header.size);
    if (++walk->records > MOST_RECORDS)
        return error_new("there are more records than the limit of %d", MOST_RECORDS);
    *record = cursor_slice(bytes, header.size);
    return NULL;
}

static struct error *visit_unpacked(struct record_visit *walk)
{
    struct cursor bytes = cursor_over(walk->unpacked.data, walk->unpacked.size), record;
    for (;;) {
        TRY(take_record(walk, &bytes, &record));
        if (!cursor_left(&record))
            break;
        TRY(walk->visit(walk->context, record));
    }
    walk->unpacked.size = cursor_left(&bytes);
    memmove(walk->unpacked.data, bytes.at, walk->unpacked.size);
    return NULL;
}

static struct error *unpack(struct record_visit *walk, struct cursor packed)
{
    if (!walk->stream && !(walk->stream = ZSTD_createDStream()))
        return error_new("zstd cannot start");
    ZSTD_inBuffer input = {packed.at, cursor_left(&packed), 0};
    walk->packed_size += input.size;
    for (bool filled = true; filled || input.pos < input.size;) {
        ZSTD_outBuffer output = {buffer_reserve(&walk->unpacked, UNPACK_STEP), UNPACK_STEP, 0};
        size_t status = ZSTD_decompressStream(walk->stream, &output, &input);
        if (ZSTD_isError(status))
            return error_new("the compressed data is damaged: %s", ZSTD_getErrorName(status));
        walk->unpacked.size += output.pos;
        walk->unpacked_size += output.pos;
        if (walk->unpacked_size > LESSER(MOST_UNPACKED, LARGEST_RATIO * walk->packed_size))
            return error_new("it unpacks to more than the limit of %d times its size, or %d GB",
                             LARGEST_RATIO, (int)(MOST_UNPACKED >> 30));
        TRY(visit_unpacked(walk));
        filled = output.pos == output.size;
    }
    return NULL;
}

static struct error *visit_next(struct record_visit *walk, struct cursor *data)
{
    struct cursor record;
    TRY(take_record(walk, data, &record));
    if (!cursor_left(&record)) {
        cursor_fail(data);
        return NULL;
    }
    struct cursor body = record;
    cursor_bytes(&body, sizeof(struct perf_event_header));
    switch (perf_header_of(record).type) {
    case RECORD_COMPRESSED:
        return unpack(walk, body);
    case RECORD_COMPRESSED_ALIGNED:
        return unpack(walk, cursor_slice(&body, cursor_u64(&body)));
    case RECORD_TRACING_DATA: /* these two are followed by bytes that their size leaves out */
        cursor_bytes(data, cursor_u32(&body));
        break;
    case RECORD_TRACE:
        cursor_bytes(data, cursor_u64(&body));
        break;
    default:
        break;
    }
    return walk->visit(walk->context, record);
}

struct error *perf_records_visit(struct perf_file *file, perf_record_visitor *visit, void *context)
{
    AUTO(walk_free) struct record_visit walk = {.visit = visit, .context = context};
    struct cursor data = file->data;
    for (size_t shown = 0; cursor_left(&data);) {
        size_t offset = (size_t)(data.at - file->start);
        if (offset >> 20 != shown)
            progress_show("Reading perf.data: %zu MB", shown = offset >> 20);
        TRY(error_wrap(visit_next(&walk, &data), "offset %zu", offset));
    }
    file->is_cut |= data.failed;
    return NULL;
}
