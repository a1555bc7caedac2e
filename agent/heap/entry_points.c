#include "entry_points.h"

#include "mappings.h"
#include "real.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

struct entry_family {
    watcher *watcher;
    const char *names; /* with a space on each side */
};

/* These count bare, and after any of the prefixes. */
static const struct entry_family c_families[] = {
    {watch_malloc, " malloc valloc pvalloc mallocx "},
    {watch_calloc, " calloc "},
    {watch_memalign, " memalign aligned_alloc "},
    {watch_posix_memalign, " posix_memalign "},
    {watch_realloc, " realloc rallocx "},
    {watch_reallocarray, " reallocarray "},
    {watch_strdup, " strdup strndup "},
    {watch_free, " free cfree free_sized free_aligned_sized dallocx sdallocx "},
    {watch_munmap, " munmap "},
    {watch_mremap, " mremap "},
    {0},
};

static const char *const prefixes[] = {"je_", "_rjem_", "tc_", "mi_", ""};

#define NEW(name)                                                                                  \
    name " " name "RKSt9nothrow_t " name "St11align_val_t " name "St11align_val_tRKSt9nothrow_t "
#define DELETE(name) NEW(name) name "m " name "mSt11align_val_t "

static const struct entry_family other_families[] = {
    {watch_malloc, " " NEW("_Znwm") NEW("_Znam")},
    {watch_free, " " DELETE("_ZdlPv") DELETE("_ZdaPv")},

    {watch_malloc, " tc_malloc_skip_new_handler tc_new tc_new_nothrow tc_new_aligned "
                   "tc_new_aligned_nothrow tc_newarray tc_newarray_nothrow tc_newarray_aligned "
                   "tc_newarray_aligned_nothrow "},
    {watch_free, " tc_delete tc_delete_nothrow tc_delete_sized tc_delete_aligned "
                 "tc_delete_aligned_nothrow tc_delete_sized_aligned tc_deletearray "
                 "tc_deletearray_nothrow tc_deletearray_sized tc_deletearray_aligned "
                 "tc_deletearray_aligned_nothrow tc_deletearray_sized_aligned "},

    {watch_malloc, " mi_malloc_small mi_malloc_aligned mi_malloc_aligned_at mi_zalloc "
                   "mi_zalloc_small mi_zalloc_aligned mi_zalloc_aligned_at mi_new mi_new_nothrow "
                   "mi_new_aligned mi_new_aligned_nothrow "},
    {watch_calloc, " mi_mallocn mi_calloc_aligned mi_calloc_aligned_at mi_new_n "},
    {watch_realloc, " mi_realloc_aligned mi_realloc_aligned_at mi_rezalloc mi_rezalloc_aligned "
                    "mi_rezalloc_aligned_at mi_new_realloc "},
    {watch_reallocarray, " mi_reallocn mi_recalloc mi_recalloc_aligned mi_recalloc_aligned_at "
                         "mi_new_reallocn "},
    {watch_free, " mi_free_size mi_free_aligned mi_free_size_aligned "},
    {0},
};

static watcher *watcher_in(const struct entry_family *family, const char *name)
{
    size_t length = strlen(name);
    for (; length && family->watcher; family++)
        for (const char *at = family->names; (at = strstr(at + 1, name));)
            if (at[-1] == ' ' && at[length] == ' ')
                return family->watcher;
    return NULL;
}

/* A large program has a million symbols, nearly all of them mangled. */
static bool is_candidate(const char *name)
{
    if (name[0] == '_')
        return name[1] == 'r' || (name[1] == 'Z' && (name[2] == 'n' || name[2] == 'd'));
    return strstr(name, "alloc") || strstr(name, "free") || strstr(name, "map") ||
           strstr(name, "align") || strstr(name, "dup") || (name[0] && name[1] && name[2] == '_');
}

static void add(struct entry_points *found, struct detour detour)
{
    for (size_t i = 0; i < found->count; i++)
        if (found->items[i].function == detour.function)
            return;
    if (found->count < MOST_ENTRY_POINTS)
        found->items[found->count++] = detour;
}

static void consider(struct entry_points *found, const char *name, struct detour detour)
{
    const char *const *prefix = prefixes;
    while (strncmp(name, *prefix, strlen(*prefix)) != 0)
        prefix++;
    const char *bare = name + strlen(*prefix);
    watcher *chosen = watcher_in(c_families, bare);
    detour.target = (uintptr_t)(chosen ? chosen : watcher_in(other_families, name));
    if (strcmp(name, "mmap") == 0 || strcmp(name, "mmap64") == 0) {
        detour.target = (uintptr_t)watch_allocators_mmap;
        detour.original = &allocators_mmap;
    }
    if (!detour.target)
        return;
    add(found, detour);
    found->is_mimalloc |= strcmp(*prefix, "mi_") == 0;
    found->has_free |= chosen == watch_free;
    found->has_malloc |= strcmp(name, "malloc") == 0;
    if (detour.target == (uintptr_t)watch_malloc && name[1] != 'Z')
        found->is_known = true;
    if (strcmp(bare, "malloc") == 0 || (!found->any_new && strcmp(bare, "mallocx") == 0))
        found->any_new = (uintptr_t)detour.function;
}

struct mapped_file {
    const char *bytes;
    size_t size;
};

static const void *file_part(struct mapped_file file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset ? file.bytes + offset : NULL;
}

static void read_symbols(struct mapped_file file, const Elf64_Shdr *table, const Elf64_Shdr *texts,
                         uintptr_t bias, struct entry_points *found)
{
    const Elf64_Sym *symbols = file_part(file, table->sh_offset, table->sh_size);
    const char *names = file_part(file, texts->sh_offset, texts->sh_size);
    if (!symbols || !names || !texts->sh_size || names[texts->sh_size - 1])
        return;
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbols;
         symbol++)
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_name < texts->sh_size && is_candidate(names + symbol->st_name))
            consider(
                found, names + symbol->st_name,
                (struct detour){(uint8_t *)(bias + symbol->st_value), .size = symbol->st_size});
}

/* Each of the three has its name in its messages, even in a stripped program. A program's own
 * malloc() is left alone: its callers may count on registers that it happens to keep. */
static bool has_signature(const struct dl_phdr_info *module)
{
    static const char *const signatures[] = {"<jemalloc>", "tcmalloc", "mimalloc"};
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_W)) != PF_R)
            continue;
        for (size_t j = 0; j < sizeof signatures / sizeof *signatures; j++)
            if (memmem((void *)(module->dlpi_addr + segment->p_vaddr), segment->p_filesz,
                       signatures[j], strlen(signatures[j])))
                return true;
    }
    return false;
}

static void read_file(struct mapped_file file, const struct dl_phdr_info *module,
                      struct entry_points *found)
{
    const Elf64_Ehdr *header = file_part(file, 0, sizeof *header);
    size_t size = module->dlpi_phnum * sizeof(Elf64_Phdr);
    const void *segments = header ? file_part(file, header->e_phoff, size) : NULL;
    /* It may be another file by now. */
    if (!segments || memcmp(segments, module->dlpi_phdr, size) != 0)
        return;
    const Elf64_Shdr *sections =
        file_part(file, header->e_shoff, header->e_shnum * sizeof *sections);
    for (size_t i = 0; sections && i < header->e_shnum; i++)
        if ((sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_DYNSYM) &&
            sections[i].sh_link < header->e_shnum)
            read_symbols(file, &sections[i], &sections[sections[i].sh_link], module->dlpi_addr,
                         found);
}

void entry_points_find(const struct dl_phdr_info *module, struct entry_points *found)
{
    *found = (struct entry_points){0};
    int descriptor =
        open(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct stat status = {0};
    syscall(SYS_newfstatat, descriptor, "", &status, AT_EMPTY_PATH);
    size_t size = (size_t)status.st_size;
    void *bytes = REAL(mmap)(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return;
    read_file((struct mapped_file){bytes, size}, module, found);
    REAL(munmap)(bytes, size);
    found->is_known = found->is_known && found->has_free && has_signature(module);
}
