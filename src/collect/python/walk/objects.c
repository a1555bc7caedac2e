#include "collect/python/walk/objects.h"

enum {
    LONGEST_STRING = 4096, /* in characters; the rest is cut off */
    /* The kinds of entry in a line table, from 3.11 on. Lower ones stay on the line. */
    LINE_PLUS_0 = 10,
    LINE_DELTA = 13,
    LINE_DELTA_AND_COLUMNS = 14,
    LINE_NONE = 15,
};

void python_fetch(struct python_walk *walk, enum python_memory memory, uint64_t address,
                  void *bytes, size_t size)
{
    walk->failed = walk->failed || !walk->read(walk->context, memory, address, bytes, size);
    if (walk->failed && bytes)
        memset(bytes, 0, size);
}

uint64_t python_word(struct python_walk *walk, uint64_t address)
{
    uint64_t value;
    python_fetch(walk, PYTHON_STATE, address, &value, sizeof value);
    return value;
}

int32_t python_int(struct python_walk *walk, uint64_t address)
{
    int32_t value;
    python_fetch(walk, PYTHON_STATE, address, &value, sizeof value);
    return value;
}

struct python_code python_code_at(struct python_walk *walk, uint64_t address)
{
    const struct python_layout *layout = walk->layout;
    if (walk->knows_code) {
        walk->failed |= !walk->knows_code(walk->context, address);
        return (struct python_code){.instructions = INT64_MAX};
    }
    struct python_fields code;
    python_fetch(walk, PYTHON_CODE, address, &code,
                 layout->code.instructions ? layout->code.instructions
                                           : layout->code.lines + sizeof address);
    return (struct python_code){
        .name = field_word(&code, layout->code.name),
        .file = field_word(&code, layout->code.file),
        .lines = field_word(&code, layout->code.lines),
        .first_line = field_int(&code, layout->code.first_line),
        .instructions = (int64_t)field_word(&code, OBJECT_SIZE),
        .first_traceable = field_int(&code, layout->code.first_traceable),
        .frame_slots = (int64_t)field_int(&code, layout->code.locals) +
                       field_int(&code, layout->code.stack_size),
    };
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
        python_fetch(contents->walk, PYTHON_CODE, contents->next, contents->piece, contents->size);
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
    struct python_fields head;
    python_fetch(walk, PYTHON_CODE, string, &head, STRING_STATE + 1);
    uint8_t state = head.bytes[STRING_STATE];
    uint64_t length = field_word(&head, OBJECT_SIZE);
    unsigned width = (state & STRING_KIND) >> 2;
    uint64_t data = string + walk->layout->string.compact_data;
    if (!(state & STRING_IS_COMPACT)) /* an instance of a subclass */
        python_fetch(walk, PYTHON_CODE, data, &data, sizeof data);
    else if (state & STRING_IS_ASCII)
        data = string + walk->layout->string.ascii_data;
    walk->failed |= (width != 1 && width != 2 && width != 4) || length > UINT32_MAX;
    length = length < LONGEST_STRING ? length : LONGEST_STRING;

    size_t before = walk->size;
    if (state & STRING_IS_ASCII) {
        python_fetch(walk, PYTHON_CODE, data, python_reserve(walk, length), length);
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

uint32_t python_line(struct python_walk *walk, const struct python_code *code, int64_t instruction)
{
    int64_t line = code->first_line;
    if (instruction >= 0) {
        uint64_t start = code->lines + BYTES_DATA, size;
        python_fetch(walk, PYTHON_CODE, code->lines + OBJECT_SIZE, &size, sizeof size);
        struct python_contents table = {walk, start, .end = start + size};
        walk->failed |= size > INT32_MAX;
        line = walk->layout->minor == 10 ? line_from_pairs(&table, line, instruction)
                                         : line_from_entries(&table, line, instruction);
    }
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
