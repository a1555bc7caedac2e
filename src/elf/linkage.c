#include "elf/linkage.h"

#include "arch/stubs.h"
#include "base/map.h"

const char *elf_symbol_name(const struct elf_module *module, size_t table, const GElf_Sym *symbol)
{
    size_t texts = module->sections.items[table].header.sh_link;
    if (texts >= module->sections.count)
        return "";
    struct cursor bytes = elf_section_bytes(module, &module->sections.items[texts]);
    cursor_bytes(&bytes, symbol->st_name);
    return cursor_text(&bytes);
}

static bool read_relocation(const struct elf_module *module, Elf_Data *data, int index,
                            GElf_Rela *relocation)
{
    if (data->d_type == ELF_T_RELA)
        return gelf_getrela(data, index, relocation) != NULL;
    GElf_Rel plain;
    if (!gelf_getrel(data, index, &plain))
        return false;
    struct cursor slot = elf_bytes_at(module, plain.r_offset);
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, cursor_u32(&slot)};
    return true;
}

/* `slots` maps a slot's address to its stub's index. */
static void read_callees(const struct elf_module *module, Elf *elf, size_t section,
                         const struct map *slots, struct stubs *stubs)
{
    size_t table = module->sections.items[section].header.sh_link;
    Elf_Data *data = elf_getdata(elf_getscn(elf, section), NULL);
    Elf_Data *symbols = elf_getdata(elf_getscn(elf, table), NULL);
    GElf_Rela relocation;
    for (int i = 0; data && read_relocation(module, data, i, &relocation); i++) {
        const struct map_entry *slot = map_find(slots, relocation.r_offset);
        if (!slot)
            continue;
        GElf_Sym symbol;
        int number = (int)GELF_R_SYM(relocation.r_info);
        if (!number)
            stubs->items[slot->value].resolver = (uint64_t)relocation.r_addend;
        else if (gelf_getsym(symbols, number, &symbol))
            stubs->items[slot->value].callee = elf_symbol_name(module, table, &symbol);
    }
}

static void find_stubs(const struct elf_module *module, const struct section *section,
                       struct map *slots, struct stubs *stubs)
{
    const struct section *table = elf_section(module, ".got.plt");
    if (!table)
        table = elf_section(module, ".got");
    struct cursor code = elf_section_bytes(module, section);
    uint64_t address = section->header.sh_addr, end = address + cursor_left(&code);
    for (unsigned step = stub_alignment(module->machine); cursor_left(&code); address += step) {
        uint64_t slot =
            stub_slot(module->machine, code, address, table ? table->header.sh_addr : 0);
        cursor_bytes(&code, step);
        if (!slot)
            continue;
        if (stubs->count && range_holds(vector_last(stubs)->range, address))
            vector_last(stubs)->range.end = address;
        map_insert(slots, slot)->value = stubs->count;
        vector_push(stubs, (struct stub){.range = {address, LESSER(end, address + STUB_MAX_SIZE)}});
    }
}

void elf_list_stubs(const struct elf_module *module, struct stubs *stubs)
{
    static const char *const names[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};
    AUTO(map_free) struct map slots = {0};
    for (size_t i = 0; i < LENGTH(names); i++) {
        const struct section *section = elf_section(module, names[i]);
        if (section)
            find_stubs(module, section, &slots, stubs);
    }
    AUTO(auto_elf) Elf *elf = elf_module_handle(module);
    for (size_t i = 0; slots.count && i < module->sections.count; i++) {
        const GElf_Shdr *header = &module->sections.items[i].header;
        if ((header->sh_type == SHT_RELA || header->sh_type == SHT_REL) &&
            header->sh_flags & SHF_ALLOC)
            read_callees(module, elf, i, &slots, stubs);
    }
}
