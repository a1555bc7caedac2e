#include "collect/python/walk/objects.h"

enum {
    LONGEST_STRING = 4096, /* in characters; the rest is cut off */
    /* The kinds of entry in a line table, from 3.11 on. Lower ones stay on the line. */
    LINE_PLUS_0 = 10,
    LINE_DELTA = 13,
    LINE_DELTA_AND_COLUMNS = 14,
    LINE_NONE = 15,
};

static void fetch(struct python_walk *walk, uint64_t address, void *bytes, size_t size)
{
    walk->failed = walk->failed || !walk->read(walk->context, address, bytes, size);
}

static uint64_t number(struct python_walk *walk, uint64_t address, size_t size)
{
    uint64_t value = 0;
    fetch(walk, address, &value, size);
    return walk->failed ? 0 : value;
}

uint64_t python_word(struct python_walk *walk, uint64_t address)
{
    return number(walk, address, sizeof(uint64_t));
}

int32_t python_int(struct python_walk *walk, uint64_t address)
{
    return (int32_t)number(walk, address, sizeof(int32_t));
}

uint8_t python_byte(struct python_walk *walk, uint64_t address)
{
    return (uint8_t)number(walk, address, 1);
}

uint8_t *python_reserve(struct python_walk *walk, size_t size)
{
    if (!walk->failed && size > walk->room - walk->size)
        walk->failed = walk->is_full = true;
    if (walk->failed)
        return NULL;
    walk->size += size;
    return walk->snapshot + walk->size - size;
}

/* The contents of an object, read a piece at a time. */
struct python_contents {
    struct python_walk *walk;
    uint64_t next, end;
    uint8_t piece[64];
    size_t at, size;
};

static bool has_more(const struct python_contents *contents)
{
    return !contents->walk->failed &&
           (contents->at < contents->size || contents->next < contents->end);
}

static uint8_t next_byte(struct python_contents *contents)
{
    if (!has_more(contents))
        return 0;
    if (contents->at == contents->size) {
        uint64_t left = contents->end - contents->next;
        contents->size = left < sizeof contents->piece ? left : sizeof contents->piece;
        fetch(contents->walk, contents->next, contents->piece, contents->size);
        contents->next += contents->size;
        contents->at = 0;
    }
    return contents->piece[contents->at++];
}

static void append_character(struct python_walk *walk, uint32_t character)
{
    /* Python keeps a byte of a path that is not UTF-8 as one of these surrogates. */
    bool is_byte = character < 0x80 || (character >= 0xdc80 && character <= 0xdcff);
    if (!is_byte && (character > 0x10ffff || (character >= 0xd800 && character <= 0xdfff)))
        character = 0xfffd;
    size_t size = is_byte ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    uint8_t *to = python_reserve(walk, size);
    if (!to)
        return;
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        to[i] = 0x80 | (character & 0x3f);
    to[0] = (uint8_t)(is_byte ? character : 0xf00u >> size | character);
}

uint32_t python_append_string(struct python_walk *walk, uint64_t string)
{
    uint8_t state = python_byte(walk, string + STRING_STATE);
    uint64_t length = python_word(walk, string + OBJECT_SIZE);
    unsigned width = (state & STRING_KIND) >> 2;
    uint64_t data = string + walk->layout->string.compact_data;
    if (!(state & STRING_IS_COMPACT)) /* an instance of a subclass */
        data = python_word(walk, data);
    else if (state & STRING_IS_ASCII)
        data = string + walk->layout->string.ascii_data;
    walk->failed |= (width != 1 && width != 2 && width != 4) || length > UINT32_MAX;
    length = length < LONGEST_STRING ? length : LONGEST_STRING;

    size_t before = walk->size;
    if (state & STRING_IS_ASCII) {
        fetch(walk, data, python_reserve(walk, length), length);
    } else {
        struct python_contents characters = {walk, data, .end = data + length * width};
        while (has_more(&characters)) {
            uint32_t character = 0;
            for (unsigned i = 0; i < width; i++)
                character |= (uint32_t)next_byte(&characters) << 8 * i;
            append_character(walk, character);
        }
    }
    append_character(walk, 0);
    return (uint32_t)(walk->size - before);
}

/* 3.10 has pairs: so many bytes of code, and the change of line that comes with them. */
static int64_t line_from_pairs(struct python_contents *table, int64_t line, int64_t instruction)
{
    for (int64_t end = 0; has_more(table);) {
        end += next_byte(table);
        int8_t change = (int8_t)next_byte(table);
        line += change == INT8_MIN ? 0 : change;
        if (2 * instruction < end)
            return change == INT8_MIN ? 0 : line;
    }
    return 0;
}

/* Six bits in a byte, and the sign in the lowest bit. */
static int64_t next_signed(struct python_contents *table)
{
    uint64_t value = 0;
    uint8_t byte = 0x40;
    for (unsigned shift = 0; byte & 0x40 && shift < 36; shift += 6) {
        byte = next_byte(table);
        value |= (uint64_t)(byte & 0x3f) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Only the first byte of an entry has its top bit set. It gives the kind and the length. */
static int64_t line_from_entries(struct python_contents *table, int64_t line, int64_t instruction)
{
    for (int64_t end = 0; has_more(table);) {
        uint8_t first = next_byte(table), kind = first >> 3 & 0xf;
        if (!(first & 0x80))
            continue;
        if (kind == LINE_DELTA || kind == LINE_DELTA_AND_COLUMNS)
            line += next_signed(table);
        else if (kind > LINE_PLUS_0 && kind < LINE_DELTA)
            line += kind - LINE_PLUS_0;
        end += (first & 7) + 1;
        if (instruction < end)
            return kind == LINE_NONE ? 0 : line;
    }
    return 0;
}

uint32_t python_line(struct python_walk *walk, uint64_t code, int32_t first_line,
                     int64_t instruction)
{
    int64_t line = first_line;
    if (instruction >= 0) {
        uint64_t bytes = python_word(walk, code + walk->layout->code.lines);
        uint64_t size = python_word(walk, bytes + OBJECT_SIZE);
        struct python_contents table = {walk, bytes + BYTES_DATA, .end = bytes + BYTES_DATA + size};
        walk->failed |= size > INT32_MAX;
        line = walk->layout->minor == 10 ? line_from_pairs(&table, line, instruction)
                                         : line_from_entries(&table, line, instruction);
    }
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
