#include "elf/debug/debug_file.h"

#include "base/system/file.h"
#include "elf/internal.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

void elf_module_set_origin(struct elf_module *module, const char *root, const char *path)
{
    if (*root)
        vector_push(&module->debug_roots, xstrdup(root));
    free(module->original_path);
    module->original_path = xstrdup(path);
}

bool elf_has_dwarf(const struct elf_module *file)
{
    return elf_section(file, ".debug_info") || elf_section(file, ".zdebug_info");
}

/* Frees `path`. The checksum counts only where there is no build id. */
static struct elf_module *open_matching(char *path, const char *build_id, uint32_t checksum)
{
    struct elf_module *file = NULL;
    error_free(elf_module_open(path, &file));
    free(path);
    if (file && (*build_id ? !strcmp(file->build_id, build_id)
                           : libdeflate_crc32(0, file->image.bytes, file->image.size) == checksum))
        return file;
    elf_module_close(file);
    return NULL;
}

bool elf_trusts_owner(const struct elf_module *module, uint32_t owner)
{
    return geteuid() != 0 || owner == 0 || owner == module->image.identity.owner;
}

/* For the places that the module itself names, where others may be able to write. */
static struct elf_module *open_trusted(const struct elf_module *module, char *path,
                                       const char *build_id, uint32_t checksum)
{
    struct file_identity identity;
    if (file_identify(path, &identity) && elf_trusts_owner(module, identity.owner)) {
        AUTO(auto_elf_module) struct elf_module *file = open_matching(path, build_id, checksum);
        return file && elf_trusts_owner(module, file->image.identity.owner) ? TAKE(file) : NULL;
    }
    free(path);
    return NULL;
}

/* Ours comes first, as it is the one that stays. NULL after the last. */
static const char *root_number(const struct elf_module *module, size_t number)
{
    if (!number)
        return "";
    return number <= module->debug_roots.count ? module->debug_roots.items[number - 1] : NULL;
}

struct elf_module *elf_open_debug_file(const char *root, const char *id)
{
    if (strlen(id) < 4 || strchr(id, '/'))
        return NULL;
    return open_matching(xformat("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, id, id + 2),
                         id, 0);
}

static struct elf_module *by_link(const struct elf_module *module, const char *root)
{
    AUTO(auto_elf) Elf *elf = elf_module_handle(module);
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(elf, &checksum);
    if (!name || strchr(name, '/'))
        return NULL;
    const char *path = module->original_path ? module->original_path : module->path;
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};
    for (size_t i = 0; i < LENGTH(places); i++) {
        struct elf_module *file =
            open_trusted(module,
                         xformat("%s%s%.*s%s%s", root, places[i][0], (int)(path_base(path) - path),
                                 path, places[i][1], name),
                         module->build_id, checksum);
        /* A link may give the module's own name. */
        if (file && (elf_has_dwarf(file) || file->image.size != module->image.size))
            return file;
        elf_module_close(file);
    }
    return NULL;
}

static struct elf_module *seek(const struct elf_module *module)
{
    struct elf_module *file = NULL;
    for (size_t i = 0; !file && root_number(module, i); i++) {
        file = elf_open_debug_file(root_number(module, i), module->build_id);
        if (!file)
            file = by_link(module, root_number(module, i));
    }
    return file;
}

struct elf_module *elf_debug_file(struct elf_module *module)
{
    pthread_mutex_lock(&module->lock);
    if (!module->debug_file_sought && !elf_has_dwarf(module))
        module->debug_file = seek(module);
    module->debug_file_sought = true;
    struct elf_module *file = module->debug_file;
    pthread_mutex_unlock(&module->lock);
    return file;
}

bool elf_offer_debug_file(struct elf_module *module, const char *path)
{
    if (!*module->build_id)
        return false;
    pthread_mutex_lock(&module->lock);
    bool wanted = !elf_debug_file(module);
    if (wanted)
        module->debug_file = open_matching(xstrdup(path), module->build_id, 0);
    bool taken = wanted && module->debug_file;
    pthread_mutex_unlock(&module->lock);
    return taken;
}

struct elf_module *elf_open_supplement(struct elf_module *module, const struct elf_module *file,
                                       const char *name, const char *build_id)
{
    struct elf_module *found = NULL;
    if (name[0] != '/') {
        AUTO_FREE char *path = realpath(file->path, NULL);
        if (path)
            found = open_trusted(
                module, xformat("%.*s%s", (int)(path_base(path) - path), path, name), build_id, 0);
    }
    for (size_t i = 0; !found && root_number(module, i); i++) {
        found = elf_open_debug_file(root_number(module, i), build_id);
        if (!found && name[0] == '/')
            found =
                open_trusted(module, xformat("%s%s", root_number(module, i), name), build_id, 0);
    }
    return found;
}
