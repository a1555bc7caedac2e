#include "elf/segments.h"

#include "elf/internal.h"

bool elf_segment_start(const struct elf_module *module, size_t index, uint64_t *address)
{
    if (index < module->segments.count)
        *address = module->segments.items[index].p_vaddr;
    return index < module->segments.count;
}

bool elf_has_text_relocations(const struct elf_module *module)
{
    size_t word = module->machine == MACHINE_I386 ? 4 : 8;
    struct cursor entries = elf_section_bytes(module, elf_section(module, ".dynamic"));
    while (cursor_left(&entries)) {
        uint64_t tag = cursor_unsigned(&entries, word), value = cursor_unsigned(&entries, word);
        if (tag == DT_TEXTREL || (tag == DT_FLAGS && (value & DF_TEXTREL)))
            return true;
    }
    return false;
}
