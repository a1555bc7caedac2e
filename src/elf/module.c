#include "elf/internal.h"

#include "base/buffer.h"

#include <elfutils/libdwelf.h>

Elf *elf_module_handle(const struct elf_module *module)
{
    return elf_memory((char *)module->image.bytes, module->image.size);
}

void auto_elf(Elf **elf)
{
    elf_end(*elf);
}

static enum machine machine_of(const GElf_Ehdr *header)
{
    bool wide = header->e_ident[EI_CLASS] == ELFCLASS64;
    switch (header->e_machine) {
    case EM_X86_64:
        return wide ? MACHINE_X86_64 : MACHINE_UNKNOWN;
    case EM_AARCH64:
        return wide ? MACHINE_AARCH64 : MACHINE_UNKNOWN;
    case EM_386:
        return MACHINE_I386;
    default:
        return MACHINE_UNKNOWN;
    }
}

static struct cursor file_bytes(const struct elf_module *module, uint64_t offset, uint64_t size)
{
    struct cursor file = cursor_over(module->image.bytes, module->image.size);
    cursor_bytes(&file, offset);
    return cursor_slice(&file, size);
}

static bool needs_libraries(const struct elf_module *module, const GElf_Phdr *dynamic)
{
    size_t word = module->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    struct cursor entries = file_bytes(module, dynamic->p_offset, dynamic->p_filesz);
    for (uint64_t tag; (tag = cursor_unsigned(&entries, word)); cursor_bytes(&entries, word))
        if (tag == DT_NEEDED)
            return true;
    return false;
}

static void read_segments(struct elf_module *module, Elf *elf)
{
    bool interpreted = false, dependent = false;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            vector_push(&module->segments, segment);
        interpreted |= segment.p_type == PT_INTERP;
        dependent |= segment.p_type == PT_DYNAMIC && needs_libraries(module, &segment);
    }
    module->runnable = interpreted || !dependent;
}

static void read_sections(struct elf_module *module, Elf *elf)
{
    vector_push(&module->sections, (struct section){.name = ""});
    for (Elf_Scn *at = elf_nextscn(elf, NULL); at; at = elf_nextscn(elf, at)) {
        struct section section = {.name = ""};
        gelf_getshdr(at, &section.header);
        vector_push(&module->sections, section);
    }
    size_t names;
    if (elf_getshdrstrndx(elf, &names) || names >= module->sections.count)
        return;
    vector_for_each (section, &module->sections) {
        struct cursor texts = elf_section_bytes(module, &module->sections.items[names]);
        cursor_bytes(&texts, section->header.sh_name);
        section->name = cursor_text(&texts);
    }
}

char *build_id_text(const void *id, size_t size)
{
    struct buffer text = {0};
    for (size_t i = 0; i < LESSER(size, 64); i++)
        buffer_printf(&text, "%02x", ((const uint8_t *)id)[i]);
    return buffer_take_text(&text);
}

static char *read_build_id(Elf *elf)
{
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    return build_id_text(id, size > 0 ? (size_t)size : 0);
}

static struct error *adopt(const char *path, struct file_image image, struct elf_module **result)
{
    AUTO(auto_elf_module) struct elf_module *module = xcalloc(1, sizeof *module);
    *module = (struct elf_module){.holders = 1,
                                  .path = xstrdup(path),
                                  .image = image,
                                  .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                                  .dwarf_lock = PTHREAD_MUTEX_INITIALIZER};
    elf_version(EV_CURRENT);
    AUTO(auto_elf) Elf *elf = image.size < sizeof(Elf64_Ehdr) ? NULL : elf_module_handle(module);
    if (!elf || !gelf_getehdr(elf, &module->header))
        return error_new("%s is not an ELF file", path);
    if (module->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return error_new("%s is big-endian, which is not supported", path);
    module->machine = machine_of(&module->header);
    read_segments(module, elf);
    read_sections(module, elf);
    module->build_id = read_build_id(elf);
    *result = TAKE(module);
    return NULL;
}

struct error *elf_module_open(const char *path, struct elf_module **module)
{
    struct file_image image;
    TRY(image_open(path, &image));
    return adopt(path, image, module);
}

struct error *elf_module_from_memory(const char *name, const void *bytes, size_t size,
                                     struct elf_module **module)
{
    return adopt(name, (struct file_image){.bytes = xmemdup(bytes, size), .size = size}, module);
}

struct elf_module *elf_module_hold(struct elf_module *module)
{
    module->holders++;
    return module;
}

void elf_module_close(struct elf_module *module)
{
    if (!module || --module->holders)
        return;
    symbol_table_free(module->symbols[0]);
    symbol_table_free(module->symbols[1]);
    elf_module_close(module->debug_file);
    vector_free(&module->segments);
    vector_free(&module->sections);
    vector_free(&module->frame_ranges);
    strings_free(&module->debug_roots);
    image_close(&module->plain_dwarf);
    image_close(&module->image);
    free(module->original_path);
    free(module->build_id);
    free(module->path);
    free(module);
}

void auto_elf_module(struct elf_module **module)
{
    elf_module_close(*module);
}

const char *elf_module_path(const struct elf_module *module)
{
    return module->path;
}

const struct file_identity *elf_module_identity(const struct elf_module *module)
{
    return &module->image.identity;
}

const char *elf_module_build_id(const struct elf_module *module)
{
    return module->build_id;
}

enum machine elf_module_machine(const struct elf_module *module)
{
    return module->machine;
}

bool elf_module_changed(struct elf_module *module)
{
    if (!module->changed && image_overwritten(&module->image, module->path))
        module->changed = true;
    return module->changed;
}

void elf_module_distrust(struct elf_module *module)
{
    module->changed = true;
}

/* Segments may share a page of the file, so it is the executable one that counts. Only where none
 * is mapped was other data made executable. */
bool elf_load_bias(const struct elf_module *module, struct address_range mapping,
                   uint64_t file_offset, uint64_t *bias)
{
    uint64_t mapped_end = file_offset + (mapping.end - mapping.start), best = 0;
    vector_for_each (segment, &module->segments) {
        uint64_t from = GREATER(file_offset, segment->p_offset);
        uint64_t to = LESSER(mapped_end, segment->p_offset + segment->p_filesz);
        uint64_t score = (to - from) | (uint64_t)(segment->p_flags & PF_X) << 63;
        if (from < to && score > best) {
            best = score;
            *bias = mapping.start - file_offset + segment->p_offset - segment->p_vaddr;
        }
    }
    return best != 0;
}

bool elf_address_of_offset(const struct elf_module *module, uint64_t offset, uint64_t *address)
{
    vector_for_each (segment, &module->segments) {
        if (offset - segment->p_offset < segment->p_filesz) {
            *address = offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return false;
}

struct address_range elf_extent(const struct elf_module *module)
{
    struct address_range extent = {module->segments.count ? UINT64_MAX : 0, 0};
    vector_for_each (segment, &module->segments) {
        extent.start = LESSER(extent.start, segment->p_vaddr);
        extent.end = GREATER(extent.end, segment->p_vaddr + segment->p_memsz);
    }
    return extent;
}

static const GElf_Phdr *segment_at(const struct elf_module *module, uint64_t address)
{
    vector_for_each (segment, &module->segments)
        if (address - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

bool elf_is_code(const struct elf_module *module, uint64_t address)
{
    const GElf_Phdr *segment = segment_at(module, address);
    return segment && segment->p_flags & PF_X;
}

struct cursor elf_bytes_at(const struct elf_module *module, uint64_t address)
{
    const GElf_Phdr *segment = segment_at(module, address);
    if (!segment || address - segment->p_vaddr >= segment->p_filesz)
        return cursor_over(NULL, 0);
    uint64_t skipped = address - segment->p_vaddr;
    return file_bytes(module, segment->p_offset + skipped, segment->p_filesz - skipped);
}

uint64_t elf_entry_point(const struct elf_module *module)
{
    return module->runnable ? module->header.e_entry : 0;
}

const struct section *elf_section(const struct elf_module *module, const char *name)
{
    vector_for_each (section, &module->sections)
        if (section->header.sh_type != SHT_NOBITS && !strcmp(section->name, name))
            return section;
    return NULL;
}

struct cursor elf_section_bytes(const struct elf_module *module, const struct section *section)
{
    if (!section || section->header.sh_type == SHT_NOBITS)
        return cursor_over(NULL, 0);
    return file_bytes(module, section->header.sh_offset, section->header.sh_size);
}

bool elf_has_section(const struct elf_module *module, const char *name)
{
    return elf_section(module, name) != NULL;
}
