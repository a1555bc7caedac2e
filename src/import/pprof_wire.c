#include "import/pprof_wire.h"

#include "base/cursor.h"

enum {
    BYTES_TO_RECOGNISE = 64,
    LAST_FIELD = 15,
    LARGEST_MESSAGE = 256 << 20,
    MOST_FIELDS = 1 << 23,
};

#define MOST_MEMORY ((size_t)2 << 30)

/* Steps over one of the profile's own fields, and gives its number, or 0 where there is none. */
static uint64_t skip_field(struct cursor *cursor)
{
    uint64_t key = cursor_uleb(cursor), value = cursor_uleb(cursor);
    if ((key & 7) == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        cursor_bytes(cursor, value);
    else if ((key & 7) != PROTOBUF_C_WIRE_TYPE_VARINT)
        return 0;
    return cursor->failed ? 0 : key >> 3;
}

/* The format has no signature, but it opens with known fields, and is no text. */
bool pprof_wire_recognise(const uint8_t *data, size_t size)
{
    struct cursor cursor = cursor_over(data, size);
    for (int i = 0; i < 2; i++)
        if (skip_field(&cursor) - 1 >= LAST_FIELD)
            return false;
    for (size_t i = 0; i < LESSER(size, BYTES_TO_RECOGNISE); i++)
        if (data[i] < '\t')
            return true;
    return false;
}

static void *allocate(void *context, size_t size)
{
    size_t *used = context;
    *used += size + 2 * sizeof(size_t);
    return *used > MOST_MEMORY ? NULL : malloc(size);
}

static void release(void *context, void *block)
{
    (void)context;
    free(block);
}

/* The library does not say where it stopped, but each field is a message by itself. */
static size_t offset_of_damage(const uint8_t *data, size_t size)
{
    for (struct cursor cursor = cursor_over(data, size); cursor_left(&cursor);) {
        const uint8_t *start = cursor.at;
        skip_field(&cursor);
        AUTO(pprof_wire_free)
        Pprof__Profile *part = pprof__profile__unpack(NULL, (size_t)(cursor.at - start), start);
        if (!part)
            return (size_t)(start - data);
    }
    return size;
}

struct error *pprof_wire_decode(const uint8_t *data, size_t size, Pprof__Profile **profile)
{
    if (size > LARGEST_MESSAGE)
        return error_new("it is larger than the limit of %d MB for pprof", LARGEST_MESSAGE >> 20);
    size_t fields = 0, used = 0;
    for (struct cursor cursor = cursor_over(data, size); cursor_left(&cursor);) {
        size_t offset = (size_t)(cursor.at - data);
        if (!skip_field(&cursor))
            return error_new("offset %zu: a field of this pprof profile is damaged or cut short",
                             offset);
        if (++fields > MOST_FIELDS)
            return error_new("it has more than the limit of %d entries", MOST_FIELDS);
    }
    *profile = pprof__profile__unpack(&(ProtobufCAllocator){allocate, release, &used}, size, data);
    if (used > MOST_MEMORY)
        return error_new("it needs more than the limit of %zu GB of memory", MOST_MEMORY >> 30);
    return *profile ? NULL
                    : error_new("offset %zu: an entry of this pprof profile is damaged",
                                offset_of_damage(data, size));
}

void pprof_wire_free(Pprof__Profile **profile)
{
    if (*profile)
        pprof__profile__free_unpacked(*profile, NULL);
}
