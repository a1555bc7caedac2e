#include "store/packed/columns.h"

#include "store/file/layout.h"

enum {
    /* Smaller numbers are their own symbol. Of others it holds the length and the second bit. */
    LITERAL_BITS = 7,
    LITERALS = 1 << LITERAL_BITS,
    MOST_BITS_AT_ONCE = 32,
    ROWS_TRIED = 4096,
};

enum transform {
    TRANSFORM_NONE,
    TRANSFORM_SIGNED,
    TRANSFORM_DELTA,
    TRANSFORM_COUNT,
};

static unsigned bit_length(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

static uint64_t number_at(struct packed_rows rows, const struct field *field,
                          enum transform transform, size_t index)
{
    const char *row = (const char *)rows.first + index * rows.row_size;
    uint64_t value = field_get(field, row);
    if (transform == TRANSFORM_NONE)
        return value;
    if (transform == TRANSFORM_DELTA && index)
        value -= field_get(field, row - rows.row_size);
    unsigned spare = 64 - 8 * field->size;
    return zigzag_encode((uint64_t)((int64_t)(value << spare) >> spare));
}

static enum transform shortest_transform(struct packed_rows rows, const struct field *field)
{
    size_t bits[TRANSFORM_COUNT] = {0};
    enum transform best = TRANSFORM_NONE;
    for (enum transform each = 0; each < TRANSFORM_COUNT; each++) {
        for (size_t i = 0; i < rows.count; i += rows.count / ROWS_TRIED + 1)
            bits[each] += bit_length(number_at(rows, field, each, i));
        best = bits[each] < bits[best] ? each : best;
    }
    return best;
}

struct bit_writer {
    struct buffer bytes;
    uint64_t pending;
    unsigned count;
};

static void bits_write(struct bit_writer *writer, uint64_t bits, unsigned count)
{
    for (unsigned part; count; count -= part, bits >>= part) {
        part = LESSER(count, MOST_BITS_AT_ONCE);
        writer->pending |= (bits & ((UINT64_C(1) << part) - 1)) << writer->count;
        for (writer->count += part; writer->count >= 8; writer->count -= 8, writer->pending >>= 8)
            buffer_append_byte(&writer->bytes, (uint8_t)writer->pending);
    }
}

static inline uint64_t bits_read(const uint8_t *bytes, uint64_t *position, unsigned count)
{
    uint64_t bits = 0;
    for (unsigned done = 0, part; done < count; done += part, *position += part) {
        part = LESSER(count - done, MOST_BITS_AT_ONCE);
        uint64_t word;
        memcpy(&word, bytes + *position / 8, sizeof word);
        bits |= (word >> *position % 8 & ((UINT64_C(1) << part) - 1)) << done;
    }
    return bits;
}

void column_pack(struct packed_rows rows, const struct field *field, struct buffer *packed)
{
    enum transform transform = shortest_transform(rows, field);
    buffer_append_byte(packed, (uint8_t)transform);
    uint8_t *symbols = buffer_reserve(packed, rows.count);
    struct bit_writer low = {0};
    for (size_t i = 0; i < rows.count; i++) {
        uint64_t number = number_at(rows, field, transform, i);
        if (number < LITERALS) {
            symbols[i] = (uint8_t)number;
            continue;
        }
        unsigned count = bit_length(number) - 2;
        symbols[i] = (uint8_t)(LITERALS + 2 * (count + 1 - LITERAL_BITS) + (number >> count & 1));
        bits_write(&low, number, count);
    }
    packed->size += rows.count;
    /* The reader loads whole words. */
    if (low.bytes.size || low.count)
        bits_write(&low, 0, 64);
    buffer_append_uleb(packed, low.bytes.size);
    buffer_append(packed, low.bytes.data, low.bytes.size);
    buffer_free(&low.bytes);
}

void column_unpack(struct cursor *packed, const struct field *field, struct packed_rows rows)
{
    enum transform transform = cursor_u8(packed);
    const uint8_t *symbols = cursor_bytes(packed, rows.count);
    const uint8_t *low = cursor_bytes(packed, cursor_uleb(packed));
    /* A copy, which the compiler knows that no store to a row changes. */
    const struct field place = *field;
    uint64_t position = 0, value = 0;
    for (size_t i = 0; i < rows.count; i++) {
        uint64_t number = symbols[i];
        if (number >= LITERALS) {
            unsigned count = (unsigned)(number - LITERALS) / 2 + LITERAL_BITS - 1;
            number = (2 | (number & 1)) << count | bits_read(low, &position, count);
        }
        value = transform == TRANSFORM_NONE     ? number
                : transform == TRANSFORM_SIGNED ? zigzag_decode(number)
                                                : value + zigzag_decode(number);
        field_set(&place, (char *)rows.first + i * rows.row_size, value);
    }
}
