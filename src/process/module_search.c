#include "process/module_search.h"

#include "base/system/progress.h"
#include "elf/debug/debug_file.h"

#include <elf.h>
#include <errno.h>
#include <fts.h>
#include <sys/auxv.h>
#include <sys/stat.h>

static void index_file(struct module_search *search, const char *path)
{
    AUTO(auto_elf_module) struct elf_module *file = NULL;
    if (elf_has_magic(path))
        error_free(elf_module_open(path, &file));
    if (!file || !*elf_module_build_id(file))
        return;
    struct map_entry *entry =
        string_map_insert(&search->by_build_id, TEXT_KEY(elf_module_build_id(file)));
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct strings));
    vector_push((struct strings *)entry->pointer, xstrdup(path));
}

static struct error *index_folder(struct module_search *search, char *folder)
{
    struct stat status;
    FTS *tree = stat(folder, &status) ? NULL
                                      : fts_open((char *[]){folder, NULL},
                                                 FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!tree)
        return error_errno("cannot read the symbols in %s", folder);
    int failure = 0;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        progress_show("Looking for symbols in %s", folder);
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            index_file(search, entry->fts_path);
        if (entry->fts_info == FTS_DNR && !entry->fts_level)
            failure = entry->fts_errno;
    }
    fts_close(tree);
    progress_end();
    errno = failure;
    return failure ? error_errno("cannot read the symbols in %s", folder) : NULL;
}

struct error *module_search_open(struct module_search *search, const struct symbol_folders *folders)
{
    if (!folders)
        return NULL;
    struct stat status;
    search->sysroot = folders->sysroot;
    if (search->sysroot && stat(search->sysroot, &status))
        return error_errno("cannot read the sysroot %s", search->sysroot);
    AUTO_FREE char *list = xstrdup(folders->symbols ? folders->symbols : "");
    for (char *rest = list, *folder; (folder = strsep(&rest, ":"));)
        if (*folder)
            TRY(index_folder(search, folder));
    return NULL;
}

void module_search_free(struct module_search *search)
{
    string_map_for_each (entry, &search->by_build_id) {
        strings_free(entry->pointer);
        free(entry->pointer);
    }
    string_map_free(&search->by_build_id);
}

static struct elf_module *open_under(const char *root, const char *path)
{
    struct elf_module *file = NULL;
    AUTO_FREE char *whole = xformat("%s%s", root, path);
    error_free(elf_module_open(whole, &file));
    if (file)
        elf_module_set_origin(file, root, path);
    return file;
}

struct elf_module *module_search_at(const struct module_search *search, const char *path)
{
    return open_under(search->sysroot ? search->sysroot : "", path);
}

/* perf record keeps a link to each file that it sampled, which outlasts a rebuild. */
static struct elf_module *open_from_perf_cache(const char *path, const char *build_id)
{
    const char *home = getenv("HOME");
    if (!home || strlen(build_id) < 4 || strchr(build_id, '/'))
        return NULL;
    AUTO_FREE char *cached = xformat("%s/.debug/.build-id/%.2s/%s/%s", home, build_id, build_id + 2,
                                     path[0] == '[' ? "vdso" : "elf");
    return open_under("", cached);
}

/* A file with code comes first, as it has the unwind tables, and then one with DWARF. */
static int merit(const struct elf_module *file)
{
    return 2 * elf_has_section(file, ".text") + elf_has_dwarf(file);
}

struct elf_module *module_search_find(const struct module_search *search, const char *path,
                                      const char *build_id)
{
    AUTO(vector_free) struct VECTOR(struct elf_module *) files = {0};
    if (search->sysroot) {
        vector_push(&files, open_under(search->sysroot, path));
        vector_push(&files, elf_open_debug_file(search->sysroot, build_id));
    }
    vector_push(&files, !strcmp(path, "[vdso]") ? own_vdso() : open_under("", path));
    vector_push(&files, open_from_perf_cache(path, build_id));
    vector_push(&files, elf_open_debug_file("", build_id));
    const struct strings *indexed = string_map_pointer(&search->by_build_id, TEXT_KEY(build_id));
    for (size_t i = 0; indexed && i < indexed->count; i++)
        vector_push(&files, open_under("", indexed->items[i]));

    struct elf_module *best = NULL;
    vector_for_each (file, &files)
        if (*file && !strcmp(elf_module_build_id(*file), build_id) &&
            (!best || merit(*file) > merit(best)))
            best = *file;
    for (int needs_dwarf = 1; best && !elf_has_dwarf(best) && needs_dwarf >= 0; needs_dwarf--)
        vector_for_each (file, &files)
            if (*file && *file != best &&
                (needs_dwarf ? elf_has_dwarf(*file) : elf_has_section(*file, ".symtab")))
                elf_offer_debug_file(best, elf_module_path(*file));
    vector_for_each (file, &files)
        if (*file != best)
            elf_module_close(*file);
    return best;
}

struct elf_module *own_vdso(void)
{
    struct elf_module *vdso = NULL;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (header)
        error_free(elf_module_from_memory(
            "[vdso]", header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr), &vdso));
    return vdso;
}
