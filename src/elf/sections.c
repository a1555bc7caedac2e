#include "elf/sections.h"

#include "elf/internal.h"

struct address_range elf_section_range(const struct elf_module *module, const char *name)
{
    const struct section *section = elf_section(module, name);
    if (!section)
        return (struct address_range){0};
    return (struct address_range){section->header.sh_addr,
                                  section->header.sh_addr + section->header.sh_size};
}
