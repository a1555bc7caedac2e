/* libdw would decompress every section for every handle, with zlib, and older versions know no
 * zstd. So it is given a copy of the file that holds only the debug sections, decompressed. */
#include "elf/debug/dwarf_file.h"

#include "base/text/lines.h"
#include "elf/internal.h"

#include <libdeflate.h>
#include <zstd.h>

enum {
    COMPRESSION_NONE,
    COMPRESSION_ZLIB,
    COMPRESSION_ZSTD,
    MAX_RATIO = 1032, /* the most that deflate reaches */
    ALIGNMENT = 16,
};

struct compressed_section {
    const char *suffix; /* what follows ".debug_" */
    uint32_t compression;
    uint64_t plain_size;
    struct cursor bytes;
};

struct compressed_sections VECTOR(struct compressed_section);

static bool is_wide(const struct elf_module *file)
{
    return file->header.e_ident[EI_CLASS] == ELFCLASS64;
}

static struct compressed_section packed_of(const struct elf_module *file,
                                           const struct section *section)
{
    struct compressed_section packed = {.suffix = strchr(section->name, '_') + 1,
                                        .bytes = elf_section_bytes(file, section)};
    packed.plain_size = cursor_left(&packed.bytes);
    if (section->header.sh_flags & SHF_COMPRESSED) {
        size_t word = is_wide(file) ? 8 : 4;
        packed.compression = (uint32_t)cursor_unsigned(&packed.bytes, word);
        packed.plain_size = cursor_unsigned(&packed.bytes, word);
        cursor_bytes(&packed.bytes, word);
    } else if (section->name[1] == 'z') {
        cursor_bytes(&packed.bytes, strlen("ZLIB"));
        packed.compression = COMPRESSION_ZLIB;
        packed.plain_size = __builtin_bswap64(cursor_u64(&packed.bytes));
    }
    return packed;
}

static bool is_wanted(const char *suffix, bool frames_only)
{
    static const char *const wanted[] = {"info",     "abbrev", "str",        "line",   "line_str",
                                         "addr",     "types",  "rnglists",   "ranges", "loc",
                                         "loclists", "frame",  "str_offsets"};
    for (size_t i = 0; i < LENGTH(wanted); i++)
        if (!strcmp(suffix, frames_only ? "frame" : wanted[i]))
            return true;
    return false;
}

/* True when any of them is compressed. */
static bool list_sections(const struct elf_module *file, bool frames_only,
                          struct compressed_sections *sections)
{
    bool compressed = false;
    vector_for_each (section, &file->sections) {
        if (!text_starts_with(section->name, ".debug_") &&
            !text_starts_with(section->name, ".zdebug_"))
            continue;
        struct compressed_section packed = packed_of(file, section);
        compressed |=
            packed.compression != COMPRESSION_NONE || section->header.sh_flags & SHF_COMPRESSED;
        if (packed.plain_size && is_wanted(packed.suffix, frames_only) && sections->count < 32)
            vector_push(sections, packed);
    }
    return compressed;
}

/* libdw would read the last string past the section's end. */
static struct error *check_strings(const struct compressed_section *packed, const uint8_t *plain)
{
    if (text_ends_with(packed->suffix, "str") && plain[packed->plain_size - 1])
        return error_new(".debug_%s is cut short", packed->suffix);
    return NULL;
}

static bool unpack(const struct compressed_section *packed, uint8_t *plain)
{
    size_t size = cursor_left(&packed->bytes);
    if (packed->compression == COMPRESSION_ZSTD)
        return ZSTD_decompress(plain, packed->plain_size, packed->bytes.at, size) ==
               packed->plain_size;
    if (packed->compression == COMPRESSION_ZLIB) {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        bool done = inflater && !libdeflate_zlib_decompress(inflater, packed->bytes.at, size, plain,
                                                            packed->plain_size, NULL);
        libdeflate_free_decompressor(inflater);
        return done;
    }
    if (packed->compression != COMPRESSION_NONE || size != packed->plain_size)
        return false;
    memcpy(plain, packed->bytes.at, size);
    return true;
}

static size_t aligned(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void write_file_header(const struct elf_module *file, uint8_t *copy, uint16_t sections)
{
#define FILE_HEADER(bits)                                                                          \
    (Elf##bits##_Ehdr)                                                                             \
    {                                                                                              \
        .e_type = ET_DYN, .e_machine = file->header.e_machine, .e_version = EV_CURRENT,            \
        .e_shoff = sizeof(Elf64_Ehdr), .e_shentsize = sizeof(Elf##bits##_Shdr),                    \
        .e_shnum = sections, .e_shstrndx = 1                                                       \
    }
    if (is_wide(file))
        *(Elf64_Ehdr *)copy = FILE_HEADER(64);
    else
        *(Elf32_Ehdr *)copy = FILE_HEADER(32);
    memcpy(copy, file->header.e_ident, EI_NIDENT);
}

static void write_section_header(const struct elf_module *file, uint8_t *copy, size_t index,
                                 Elf64_Shdr header)
{
    void *table = copy + sizeof(Elf64_Ehdr);
    if (is_wide(file))
        ((Elf64_Shdr *)table)[index] = header;
    else
        ((Elf32_Shdr *)table)[index] = (Elf32_Shdr){.sh_name = header.sh_name,
                                                    .sh_type = header.sh_type,
                                                    .sh_offset = (Elf32_Off)header.sh_offset,
                                                    .sh_size = (Elf32_Word)header.sh_size};
}

static struct error *make_copy(const struct elf_module *file,
                               const struct compressed_sections *sections, struct file_image *copy)
{
    enum {
        NAME_ROOM = 32
    };
    size_t count = sections->count + 2;
    size_t names = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Shdr);
    size_t at = names + count * NAME_ROOM, size = at;
    vector_for_each (packed, sections) {
        if (packed->plain_size / MAX_RATIO > file->image.size)
            return error_new(".debug_%s claims an impossible size", packed->suffix);
        size += aligned(packed->plain_size);
    }
    AUTO_FREE uint8_t *bytes = calloc(1, size);
    if (!bytes)
        return error_new("its debug sections do not fit in memory");
    write_file_header(file, bytes, (uint16_t)count);
    write_section_header(
        file, bytes, 1,
        (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = names, .sh_size = count * NAME_ROOM});
    for (size_t index = 2; index < count; index++) {
        const struct compressed_section *packed = &sections->items[index - 2];
        if (!unpack(packed, bytes + at))
            return error_new(".debug_%s cannot be decompressed", packed->suffix);
        TRY(check_strings(packed, bytes + at));
        snprintf((char *)bytes + names + index * NAME_ROOM, NAME_ROOM, ".debug_%s", packed->suffix);
        write_section_header(file, bytes, index,
                             (Elf64_Shdr){.sh_name = (Elf64_Word)(index * NAME_ROOM),
                                          .sh_type = SHT_PROGBITS,
                                          .sh_offset = at,
                                          .sh_size = packed->plain_size});
        at += aligned(packed->plain_size);
    }
    *copy = (struct file_image){.bytes = TAKE(bytes), .size = size};
    return NULL;
}

static struct error *begin(struct elf_module *file, const struct file_image *image,
                           struct dwarf_file *handle)
{
    handle->file = elf_module_hold(file);
    handle->elf = elf_memory((char *)image->bytes, image->size);
    handle->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, NULL);
    if (handle->dwarf)
        return NULL;
    dwarf_file_close(handle);
    return error_new("%s", dwarf_errmsg(-1));
}

struct error *dwarf_file_open(struct elf_module *file, struct dwarf_file *handle)
{
    *handle = (struct dwarf_file){0};
    AUTO(vector_free) struct compressed_sections sections = {0};
    if (!list_sections(file, false, &sections)) {
        vector_for_each (packed, &sections)
            TRY(check_strings(packed, packed->bytes.at));
        return begin(file, &file->image, handle);
    }
    pthread_mutex_lock(&file->dwarf_lock);
    struct error *error =
        file->plain_dwarf.bytes ? NULL : make_copy(file, &sections, &file->plain_dwarf);
    pthread_mutex_unlock(&file->dwarf_lock);
    return error ? error : begin(file, &file->plain_dwarf, handle);
}

bool dwarf_file_open_frames(struct elf_module *file, struct dwarf_file *handle)
{
    *handle = (struct dwarf_file){0};
    AUTO(vector_free) struct compressed_sections sections = {0};
    list_sections(file, true, &sections);
    if (!sections.count)
        return false;
    AUTO_ERROR struct error *error = make_copy(file, &sections, &handle->frames_only);
    if (!error)
        error = begin(file, &handle->frames_only, handle);
    return !error;
}

void dwarf_file_open_plain(struct elf_module *file, struct dwarf_file *handle)
{
    *handle = (struct dwarf_file){.file = elf_module_hold(file), .elf = elf_module_handle(file)};
}

void dwarf_file_close(struct dwarf_file *handle)
{
    dwarf_end(handle->dwarf);
    elf_end(handle->elf);
    image_close(&handle->frames_only);
    elf_module_close(handle->file);
    *handle = (struct dwarf_file){0};
}
