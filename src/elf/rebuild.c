#include "elf/rebuild.h"

#include "base/hash.h"
#include "elf/internal.h"

#include <dwarf.h>

#define PAGE_MASK (~UINT64_C(4095))

struct rebuild {
    struct buffer *file;
    struct elf_module *loaded; /* the same bytes, read by their program headers alone */
    bool wide;
    uint64_t bias;
    struct VECTOR(GElf_Shdr) sections;
    struct buffer names;
};

static void rebuild_free(struct rebuild *rebuild)
{
    elf_module_close(rebuild->loaded);
    vector_free(&rebuild->sections);
    buffer_free(&rebuild->names);
}

#define SET_HEADER_FIELD(rebuild, field, value)                                                    \
    ((rebuild)->wide ? (void)(((Elf64_Ehdr *)(rebuild)->file->data)->field = (value))              \
                     : (void)(((Elf32_Ehdr *)(rebuild)->file->data)->field = (value)))

/* Returns the section's index. It is cut to what the file holds. */
static uint32_t add_section(struct rebuild *rebuild, const char *name, GElf_Shdr header)
{
    struct cursor bytes = elf_bytes_at(rebuild->loaded, header.sh_addr);
    header.sh_name = (uint32_t)rebuild->names.size;
    header.sh_size = LESSER(header.sh_size, cursor_left(&bytes));
    header.sh_offset = header.sh_size ? (uint64_t)(bytes.at - rebuild->loaded->image.bytes) : 0;
    buffer_append(&rebuild->names, name, strlen(name) + 1);
    vector_push(&rebuild->sections, header);
    return (uint32_t)rebuild->sections.count - 1;
}

static uint64_t dynamic_value(const struct rebuild *rebuild, uint64_t dynamic, uint64_t wanted)
{
    size_t word = rebuild->wide ? 8 : 4;
    struct cursor entries = elf_bytes_at(rebuild->loaded, dynamic);
    for (uint64_t tag; (tag = cursor_unsigned(&entries, word)); cursor_bytes(&entries, word))
        if (tag == wanted)
            return cursor_unsigned(&entries, word);
    return 0;
}

/* glibc's loader adds the bias to these, and musl's does not. */
static uint64_t dynamic_address(const struct rebuild *rebuild, uint64_t dynamic, uint64_t tag)
{
    uint64_t address = dynamic_value(rebuild, dynamic, tag);
    return range_holds(elf_extent(rebuild->loaded), address - rebuild->bias)
               ? address - rebuild->bias
               : address;
}

/* Only the hash tables tell how many symbols there are. In GNU's, the last chain ends with them. */
static uint64_t count_symbols(const struct rebuild *rebuild, uint64_t dynamic)
{
    uint64_t hash = dynamic_address(rebuild, dynamic, DT_GNU_HASH);
    struct cursor table =
        elf_bytes_at(rebuild->loaded, hash ? hash : dynamic_address(rebuild, dynamic, DT_HASH));
    uint64_t buckets = cursor_u32(&table), first = cursor_u32(&table), last = 0;
    if (!hash)
        return first;
    cursor_bytes(&table, 4 + (uint64_t)cursor_u32(&table) * (rebuild->wide ? 8 : 4));
    for (; buckets && cursor_left(&table); buckets--) {
        uint32_t chain = cursor_u32(&table);
        last = GREATER(last, chain);
    }
    if (last < first)
        return first;
    cursor_bytes(&table, 4 * (last - first));
    while (cursor_left(&table) && !(cursor_u32(&table) & 1))
        last++;
    return last + 1;
}

/* Each symbol names its section by number, and those of the segments have other numbers. */
static void renumber_sections(struct rebuild *rebuild, const GElf_Shdr *table)
{
    size_t value_at = rebuild->wide ? offsetof(Elf64_Sym, st_value) : offsetof(Elf32_Sym, st_value);
    size_t home_at = rebuild->wide ? offsetof(Elf64_Sym, st_shndx) : offsetof(Elf32_Sym, st_shndx);
    for (uint64_t at = 0; at + table->sh_entsize <= table->sh_size; at += table->sh_entsize) {
        uint8_t *symbol = rebuild->file->data + table->sh_offset + at;
        uint64_t value = 0;
        uint16_t old, home = SHN_UNDEF;
        memcpy(&value, symbol + value_at, rebuild->wide ? 8 : 4);
        memcpy(&old, symbol + home_at, sizeof old);
        for (size_t i = 0; old && old < SHN_LORESERVE && i < rebuild->loaded->segments.count; i++) {
            const GElf_Phdr *segment = &rebuild->loaded->segments.items[i];
            if (value - segment->p_vaddr < segment->p_memsz)
                home = (uint16_t)(i + 1);
        }
        memcpy(symbol + home_at, &home, sizeof home);
    }
}

static void add_symbols(struct rebuild *rebuild, uint64_t dynamic)
{
    uint64_t count = count_symbols(rebuild, dynamic);
    uint64_t size = rebuild->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    uint64_t versions = dynamic_address(rebuild, dynamic, DT_VERSYM);
    uint32_t texts =
        add_section(rebuild, ".dynstr",
                    (GElf_Shdr){.sh_type = SHT_STRTAB,
                                .sh_addr = dynamic_address(rebuild, dynamic, DT_STRTAB),
                                .sh_size = dynamic_value(rebuild, dynamic, DT_STRSZ)});
    add_section(rebuild, ".dynsym",
                (GElf_Shdr){.sh_type = SHT_DYNSYM,
                            .sh_addr = dynamic_address(rebuild, dynamic, DT_SYMTAB),
                            .sh_size = count * size,
                            .sh_link = texts,
                            .sh_entsize = size});
    renumber_sections(rebuild, vector_last(&rebuild->sections));
    if (versions)
        add_section(
            rebuild, ".gnu.version",
            (GElf_Shdr){.sh_type = SHT_GNU_versym, .sh_addr = versions, .sh_size = 2 * count});
}

/* The index says where the table starts, and a zero ends it. */
static void add_unwind_tables(struct rebuild *rebuild, GElf_Shdr index)
{
    struct cursor fields = elf_bytes_at(rebuild->loaded, index.sh_addr);
    if ((cursor_u32(&fields) >> 8 & 0xff) != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
        return;
    add_section(rebuild, ".eh_frame_hdr", index);
    add_section(rebuild, ".eh_frame",
                (GElf_Shdr){.sh_type = SHT_PROGBITS,
                            .sh_addr = index.sh_addr + 4 + (uint64_t)(int32_t)cursor_u32(&fields),
                            .sh_size = UINT64_MAX});
}

static GElf_Shdr section_of(const GElf_Phdr *segment)
{
    return (GElf_Shdr){.sh_type = segment->p_type == PT_NOTE ? SHT_NOTE : SHT_PROGBITS,
                       .sh_flags = SHF_ALLOC | (segment->p_flags & PF_X ? SHF_EXECINSTR : 0),
                       .sh_addr = segment->p_vaddr,
                       .sh_size = segment->p_filesz,
                       .sh_addralign = segment->p_type == PT_NOTE ? segment->p_align : 1};
}

static void add_sections(struct rebuild *rebuild)
{
    add_section(rebuild, "", (GElf_Shdr){0});
    vector_for_each (segment, &rebuild->loaded->segments)
        add_section(rebuild, segment->p_flags & PF_X ? ".text" : ".data", section_of(segment));
    AUTO(auto_elf) Elf *elf = elf_module_handle(rebuild->loaded);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_NOTE)
            add_section(rebuild, ".note", section_of(&segment));
        else if (segment.p_type == PT_GNU_EH_FRAME)
            add_unwind_tables(rebuild, section_of(&segment));
        else if (segment.p_type == PT_DYNAMIC)
            add_symbols(rebuild, segment.p_vaddr);
    }
}

static void write_sections(struct rebuild *rebuild)
{
    struct buffer *file = rebuild->file;
    uint32_t names = add_section(rebuild, ".shstrtab", (GElf_Shdr){.sh_type = SHT_STRTAB});
    rebuild->sections.items[names].sh_offset = file->size;
    rebuild->sections.items[names].sh_size = rebuild->names.size;
    buffer_append(file, rebuild->names.data, rebuild->names.size);
    while (file->size % sizeof(uint64_t))
        buffer_append_byte(file, 0);
    SET_HEADER_FIELD(rebuild, e_shoff, file->size);
    SET_HEADER_FIELD(rebuild, e_shentsize, rebuild->wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
    SET_HEADER_FIELD(rebuild, e_shnum, rebuild->sections.count);
    SET_HEADER_FIELD(rebuild, e_shstrndx, names);
    vector_for_each (header, &rebuild->sections) {
        Elf32_Shdr narrow = {header->sh_name,   header->sh_type,   header->sh_flags,
                             header->sh_addr,   header->sh_offset, header->sh_size,
                             header->sh_link,   header->sh_info,   header->sh_addralign,
                             header->sh_entsize};
        if (rebuild->wide)
            buffer_append(file, header, sizeof *header);
        else
            buffer_append(file, &narrow, sizeof narrow);
    }
}

static uint64_t hash_constant_bytes(const struct elf_module *module)
{
    uint64_t hash = 0;
    vector_for_each (segment, &module->segments) {
        struct cursor bytes = elf_bytes_at(module, segment->p_vaddr);
        if (!(segment->p_flags & PF_W) && cursor_left(&bytes))
            hash = hash_mix(hash, hash_bytes(bytes.at, cursor_left(&bytes)));
    }
    return hash;
}

struct elf_module *elf_module_rebuild(const char *name, struct buffer *file, uint64_t start)
{
    if (file->size < sizeof(Elf64_Ehdr))
        return NULL;
    AUTO(rebuild_free) struct rebuild rebuild = {file, .wide = file->data[EI_CLASS] == ELFCLASS64};
    SET_HEADER_FIELD(&rebuild, e_shoff, 0);
    SET_HEADER_FIELD(&rebuild, e_shnum, 0);
    error_free(elf_module_from_memory(name, file->data, file->size, &rebuild.loaded));
    if (!rebuild.loaded || !rebuild.loaded->segments.count)
        return NULL;
    rebuild.bias = start - (elf_extent(rebuild.loaded).start & PAGE_MASK);
    add_sections(&rebuild);
    write_sections(&rebuild);
    elf_module_close(TAKE(rebuild.loaded));

    struct elf_module *module = NULL;
    error_free(elf_module_from_memory(name, file->data, file->size, &module));
    /* Files of one path and no build id are told apart by their time, which is not known here. */
    if (module && !*module->build_id)
        module->image.identity.modified_ns = hash_constant_bytes(module) >> 1;
    return module;
}
