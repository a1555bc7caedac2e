#include "elf/go_table.h"

#include "base/search.h"
#include "elf/internal.h"

#define MAGIC_OF_1_18 0xfffffff0
#define MAGIC_OF_1_20 0xfffffff1

enum {
    INDEX_ENTRY = 8,     /* a function's start, and where it is described */
    FRAME_SIZES_AT = 16, /* in a description */
};

struct go_table {
    uint64_t count, text, instruction_unit;
    struct cursor names, values;
    struct cursor descriptions; /* which open with an index by address */
};

static struct cursor from_offset(struct cursor table, uint64_t offset)
{
    cursor_bytes(&table, offset);
    return table;
}

static bool open_table(const struct elf_module *module, struct go_table *go)
{
    const struct section *section = elf_section(module, ".gopclntab");
    if (!section)
        section = elf_section(module, ".data.rel.ro.gopclntab");
    struct cursor table = elf_section_bytes(module, section), header = table;
    uint32_t magic = cursor_u32(&header), sizes = cursor_u32(&header);
    size_t word = sizes >> 24;
    if (magic != MAGIC_OF_1_18 && magic != MAGIC_OF_1_20)
        return false;
    go->instruction_unit = sizes >> 16 & 0xff;
    go->count = cursor_unsigned(&header, word);
    cursor_bytes(&header, word); /* the number of files */
    go->text = cursor_unsigned(&header, word);
    go->names = from_offset(table, cursor_unsigned(&header, word));
    cursor_bytes(&header, 2 * word); /* where units and files are */
    go->values = from_offset(table, cursor_unsigned(&header, word));
    go->descriptions = from_offset(table, cursor_unsigned(&header, word));
    go->count = LESSER(go->count, cursor_left(&go->descriptions) / INDEX_ENTRY);
    /* The start of the code may be left for the loader to fill in. */
    return elf_is_code(module, go->text);
}

static struct address_range function_at(const struct go_table *go, uint64_t number,
                                        struct cursor *description)
{
    struct cursor index = from_offset(go->descriptions, number * INDEX_ENTRY);
    uint64_t start = go->text + cursor_u32(&index);
    *description = from_offset(go->descriptions, cursor_u32(&index));
    return (struct address_range){start, go->text + cursor_u32(&index)};
}

void elf_list_go_functions(const struct elf_module *module, struct elf_symbols *functions)
{
    struct go_table go;
    if (!open_table(module, &go))
        return;
    for (uint64_t number = 0; number < go.count; number++) {
        struct cursor description;
        struct address_range range = function_at(&go, number, &description);
        struct cursor name = from_offset(go.names, cursor_u64(&description) >> 32);
        if (description.failed || !name.at)
            continue;
        struct elf_symbol function = {.range = range, .name = cursor_text(&name)};
        if (*function.name && range.start < range.end)
            vector_push(functions, function);
    }
}

/* The values are pairs: a change, with its sign in the lowest bit, and for how long that holds. */
static bool value_at(const struct go_table *go, struct cursor values, uint64_t distance,
                     int32_t *value)
{
    uint64_t sum = UINT64_MAX, covered = 0;
    for (uint64_t change; (change = cursor_uleb(&values));) {
        sum += change & 1 ? ~(change >> 1) : change >> 1;
        covered += cursor_uleb(&values) * go->instruction_unit;
        if (distance < covered) {
            *value = (int32_t)sum;
            return sum <= INT32_MAX / 2;
        }
    }
    return false;
}

bool elf_go_frame_size(const struct elf_module *module, uint64_t address, int32_t *size)
{
    struct go_table go;
    if (!open_table(module, &go))
        return false;
    struct cursor description;
    uint64_t number =
        PARTITION_POINT(i, go.count, function_at(&go, i, &description).end <= address);
    struct address_range range = function_at(&go, number, &description);
    if (number == go.count || address < range.start)
        return false;
    cursor_bytes(&description, FRAME_SIZES_AT);
    uint32_t values = cursor_u32(&description);
    return values && value_at(&go, from_offset(go.values, values), address - range.start, size);
}
