#include "elf/go_table.h"

#include "elf/internal.h"

#define MAGIC_OF_1_18 0xfffffff0
#define MAGIC_OF_1_20 0xfffffff1

static struct cursor from_offset(struct cursor table, uint64_t offset)
{
    cursor_bytes(&table, offset);
    return table;
}

void elf_list_go_functions(const struct elf_module *module, struct elf_symbols *functions)
{
    const struct section *section = elf_section(module, ".gopclntab");
    if (!section)
        section = elf_section(module, ".data.rel.ro.gopclntab");
    struct cursor table = elf_section_bytes(module, section), header = table;
    uint32_t magic = cursor_u32(&header);
    size_t word = cursor_u32(&header) >> 24;
    if (magic != MAGIC_OF_1_18 && magic != MAGIC_OF_1_20)
        return;
    uint64_t count = cursor_unsigned(&header, word);
    cursor_bytes(&header, word); /* the number of files */
    uint64_t text = cursor_unsigned(&header, word);
    struct cursor names = from_offset(table, cursor_unsigned(&header, word));
    cursor_bytes(&header, 3 * word); /* where units, files and lines are */
    struct cursor descriptions = from_offset(table, cursor_unsigned(&header, word));
    /* The start of the code may be left for the loader to fill in. */
    if (!elf_is_code(module, text))
        return;

    struct cursor index = descriptions;
    for (uint64_t start = text + cursor_u32(&index); count-- && cursor_left(&index);) {
        struct cursor description = from_offset(descriptions, cursor_u32(&index));
        struct cursor name = from_offset(names, cursor_u64(&description) >> 32);
        struct elf_symbol function = {{start, text + cursor_u32(&index)}, cursor_text(&name)};
        if (!description.failed && *function.name && start < function.range.end)
            vector_push(functions, function);
        start = function.range.end;
    }
}
