#include "process/modules.h"

#include "base/clock.h"
#include "base/string_map.h"
#include "base/text/lines.h"
#include "elf/debug/debug_file.h"
#include "process/live_files.h"
#include "process/module_search.h"
#include "symbols/kernel.h"
#include "symbols/symbolizer.h"
#include "unwind/table.h"

#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

/* Beyond these, what is quick to find out again is forgotten. */
enum {
    MOST_OTHER_FILES = 256,
    MOST_GENERATED_RULES = 16384,
};

struct modules {
    struct store *store;
    run_id run;
    enum modules_origin origin;
    struct VECTOR(struct loaded_module *) all;
    struct string_map by_mapping, not_elf;
    struct map by_row;
    struct foreign_roots roots;
    struct module_search search;
    struct loaded_module *kernel;
    bool on_this_kernel, kernel_sought;
};

/* What is known of the file behind one mapping. */
struct wanted {
    const struct map_event *map;
    uint32_t pid;
    const char *path, *build_id;
    uint64_t mapped_unix_ns;
};

struct modules *modules_new(struct store *store, run_id run, enum modules_origin origin)
{
    struct modules *modules = xmalloc(sizeof *modules);
    *modules = (struct modules){
        .store = store, .run = run, .origin = origin, .on_this_kernel = origin == MODULES_LIVE};
    return modules;
}

static void module_free(struct loaded_module *module)
{
    symbolizer_free(module->symbolizer);
    symbolizer_free(module->namers);
    unwind_table_free(module->rules);
    generated_rules_free(&module->generated);
    elf_module_close(module->elf);
    free(module->jit_map);
    free(module);
}

void modules_free(struct modules *modules)
{
    if (!modules)
        return;
    vector_for_each (module, &modules->all)
        module_free(*module);
    vector_free(&modules->all);
    map_free(&modules->by_row);
    string_map_free(&modules->by_mapping);
    string_map_free(&modules->not_elf);
    foreign_roots_free(&modules->roots);
    module_search_free(&modules->search);
    free(modules);
}

void modules_keep_rows(const struct modules *modules, struct live_rows *live)
{
    if (modules->kernel)
        live_rows_add(live, &module_schema, modules->kernel->row);
}

/* A file that could not be opened is tried again in any case. */
static bool is_live_file(void *live, const struct string_key *key, struct map_entry *entry)
{
    (void)key;
    const struct loaded_module *module = entry->pointer;
    return module && module->elf && live_rows_has(live, &module_schema, module->row);
}

void modules_forget_rows(struct modules *modules, const struct live_rows *live)
{
    string_map_retain(&modules->by_mapping, is_live_file, (void *)live);
    live_rows_filter(live, &module_schema, &modules->by_row);
    if (string_map_count(&modules->not_elf) > MOST_OTHER_FILES)
        string_map_free(&modules->not_elf);
    size_t kept = 0;
    vector_for_each (module, &modules->all) {
        if ((*module)->generated.by_address.count > MOST_GENERATED_RULES)
            generated_rules_free(&(*module)->generated);
        if (live_rows_has(live, &module_schema, (*module)->row))
            modules->all.items[kept++] = *module;
        else
            module_free(*module);
    }
    modules->all.count = kept;
}

module_id module_row_of_file(struct store *store, enum module_kind kind, const char *path,
                             const struct elf_module *file)
{
    struct module row = {.path = text_intern(store, path),
                         .build_id = text_intern(store, elf_module_build_id(file)),
                         .kind = kind,
                         .machine = elf_module_machine(file),
                         .file_size = elf_module_identity(file)->size,
                         .modified_ns = elf_module_identity(file)->modified_ns};
    return module_intern(store, &row);
}

static module_id intern_row(struct store *store, const struct loaded_module *module)
{
    if (module->elf)
        return module_row_of_file(store, module->kind, module->path, module->elf);
    return module_intern(store, &(struct module){.path = text_intern(store, module->path),
                                                 .build_id = text_intern(store, module->build_id),
                                                 .kind = module->kind});
}

/* Takes `elf` over. Mappings that come to the same row share one module. */
static struct loaded_module *add(struct modules *modules, enum module_kind kind, const char *path,
                                 const char *build_id, struct elf_module *elf)
{
    if (elf)
        build_id = elf_module_build_id(elf);
    size_t path_size = strlen(path) + 1, id_size = strlen(build_id) + 1;
    AUTO_FREE struct loaded_module *module = xcalloc(1, sizeof *module + path_size + id_size);
    module->kind = kind;
    module->elf = elf;
    module->path = memcpy(module + 1, path, path_size);
    module->build_id = memcpy((char *)(module + 1) + path_size, build_id, id_size);
    module->row = intern_row(modules->store, module);
    struct map_entry *entry = map_insert(&modules->by_row, module->row);
    if (entry->pointer) {
        elf_module_close(elf);
        return entry->pointer;
    }
    module->rules = elf && convention_of(elf_module_machine(elf)) ? unwind_table_new(elf) : NULL;
    vector_push(&modules->all, module);
    return entry->pointer = TAKE(module);
}

static struct loaded_module *anonymous(struct modules *modules, const struct wanted *wanted)
{
    AUTO_FREE char *name = xformat("[jit-%u]", wanted->pid);
    struct loaded_module *module = add(modules, MODULE_ANONYMOUS, name, "", NULL);
    if (module->jit_map || !modules->on_this_kernel)
        return module;
    module->pid = wanted->pid;
    module->jit_owner = geteuid();
    module->jit_since_unix_ns = wanted->mapped_unix_ns;
    if (modules->origin == MODULES_LIVE)
        process_locate_jit_map(&modules->roots, wanted->pid, module);
    else
        module->jit_map = xformat("/tmp/perf-%u.map", wanted->pid);
    return module;
}

/* A 32-bit process has another vdso than ours. */
static struct loaded_module *vdso(struct modules *modules, const struct wanted *wanted)
{
    bool narrow = wanted->map->end <= UINT64_C(1) << 32;
    struct map_entry *known = string_map_insert(&modules->by_mapping, NUMBERS_KEY(narrow));
    if (known->pointer)
        return known->pointer;
    struct elf_module *elf = NULL;
    if (narrow && modules->origin == MODULES_LIVE)
        elf = process_vdso(wanted->pid, wanted->map);
    else if (!narrow && *wanted->build_id)
        elf = module_search_find(&modules->search, wanted->path, wanted->build_id);
    else if (!narrow && modules->on_this_kernel)
        elf = own_vdso();
    if (!elf)
        return add(modules, MODULE_UNREADABLE, wanted->path, "", NULL);
    return known->pointer = add(modules, MODULE_VDSO, wanted->path, "", elf);
}

/* Devices are not compared: on overlayfs and btrfs, a mapping's is not the one that stat gives. */
static bool is_same_file(const struct modules *modules, const struct wanted *wanted,
                         const struct elf_module *elf)
{
    if (*wanted->build_id)
        return text_starts_with(elf_module_build_id(elf), wanted->build_id);
    const struct file_identity *file = elf_module_identity(elf);
    uint64_t changed = modules->origin == MODULES_LIVE ? file->touched_ns : file->modified_ns;
    bool changed_since = wanted->mapped_unix_ns && changed > wanted->mapped_unix_ns &&
                         changed <= clock_read(CLOCK_REALTIME);
    return (!wanted->map->inode || file->inode == wanted->map->inode) && !changed_since;
}

/* For a file that was removed before it could be opened, such as a build's test program. */
static struct elf_module *copy_already_open(const struct modules *modules,
                                            const struct wanted *wanted)
{
    vector_for_each (module, &modules->all)
        if (*wanted->build_id && (*module)->elf && is_same_file(modules, wanted, (*module)->elf))
            return elf_module_hold((*module)->elf);
    return NULL;
}

static struct elf_module *open_first_match(const struct modules *modules,
                                           const struct wanted *wanted, const struct strings *paths)
{
    vector_for_each (path, paths) {
        AUTO(auto_elf_module) struct elf_module *elf = NULL;
        if (elf_has_magic(*path))
            error_free(elf_module_open(*path, &elf));
        if (elf && is_same_file(modules, wanted, elf))
            return TAKE(elf);
    }
    return NULL;
}

/* Only root may follow the links in map_files. */
static struct elf_module *open_through_process(const struct modules *modules, struct wanted wanted)
{
    uint32_t tid = process_living_thread(wanted.pid);
    AUTO(strings_free) struct strings paths = {0};
    vector_push(&paths, xformat("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, wanted.map->start,
                                wanted.map->end));
    vector_push(&paths, xformat("/proc/%u/exe", tid));
    /* Removing a file touches it, but what a process still has mapped is the file itself. */
    wanted.mapped_unix_ns = 0;
    struct elf_module *elf = open_first_match(modules, &wanted, &paths);
    AUTO(strings_free) struct strings descriptors = {0};
    if (!elf)
        process_find_descriptors(tid, wanted.path, &descriptors);
    return elf ? elf : open_first_match(modules, &wanted, &descriptors);
}

static struct elf_module *rebuild(const struct wanted *wanted)
{
    AUTO(auto_elf_module)
    struct elf_module *elf = process_rebuild_file(wanted->pid, wanted->path, wanted->map);
    return elf && text_starts_with(elf_module_build_id(elf), wanted->build_id) ? TAKE(elf) : NULL;
}

static bool is_other_format(const struct wanted *wanted, const char *path)
{
    struct file_identity file;
    return file_identify(path, &file) && file.inode == wanted->map->inode && !elf_has_magic(path);
}

static struct elf_module *open_live(struct modules *modules, const struct wanted *wanted)
{
    AUTO_FREE char *root = foreign_root_of(&modules->roots, wanted->pid);
    AUTO(strings_free) struct strings paths = {0};
    if (*root)
        vector_push(&paths, xformat("%s%s", root, wanted->path));
    vector_push(&paths, xstrdup(wanted->path));
    struct elf_module *elf = open_first_match(modules, wanted, &paths);
    if (!elf && is_other_format(wanted, paths.items[0]))
        return NULL;
    bool identified = *wanted->build_id || wanted->map->inode;
    if (!elf && identified)
        elf = open_through_process(modules, *wanted);
    if (!elf && (elf = copy_already_open(modules, wanted)))
        return elf;
    if (!elf && identified)
        elf = rebuild(wanted);
    if (elf)
        elf_module_set_origin(elf, root, wanted->path);
    return elf;
}

static struct elf_module *open_recorded(const struct modules *modules, const struct wanted *wanted)
{
    if (*wanted->build_id)
        return module_search_find(&modules->search, wanted->path, wanted->build_id);
    AUTO(auto_elf_module) struct elf_module *elf = module_search_at(&modules->search, wanted->path);
    return elf && is_same_file(modules, wanted, elf) ? TAKE(elf) : NULL;
}

/* Whether the file was written in place since it was opened. Nothing keeps the inode number of a
 * rebuilt one from passing to another. */
static bool is_stale(const struct loaded_module *module, const struct wanted *wanted)
{
    struct file_identity now;
    if (module->rebuilt.unix_ns)
        return wanted->mapped_unix_ns > module->rebuilt.unix_ns;
    if (!file_identify(elf_module_path(module->elf), &now))
        return false;
    const struct file_identity *then = elf_module_identity(module->elf);
    return now.inode == then->inode &&
           (now.modified_ns != then->modified_ns || now.size != then->size);
}

/* It was loaded again before it was rebuilt from memory, which may so have been another's. */
static bool is_ambiguous(const struct loaded_module *module, const struct wanted *wanted)
{
    return !*wanted->build_id && wanted->mapped_unix_ns < module->rebuilt.unix_ns &&
           wanted->pid == module->rebuilt.pid && wanted->map->start == module->rebuilt.address;
}

static struct loaded_module *file(struct modules *modules, const struct wanted *wanted)
{
    AUTO_FREE char *both = xformat("%s %s", wanted->build_id, wanted->path);
    struct string_key key = TEXT_KEY(both, wanted->map->device, wanted->map->inode);
    struct loaded_module *known = string_map_pointer(&modules->by_mapping, key);
    bool live = modules->origin == MODULES_LIVE;
    if (known && is_ambiguous(known, wanted))
        elf_module_distrust(known->elf);
    if (known && (!live || (known->elf && (*wanted->build_id || !is_stale(known, wanted)))))
        return known;
    /* A runtime maps its memfd of generated code again and again. */
    if (string_map_find(&modules->not_elf, key))
        return anonymous(modules, wanted);
    struct elf_module *elf = live ? open_live(modules, wanted) : open_recorded(modules, wanted);
    if (!elf && !*wanted->build_id && text_starts_with(wanted->path, "/memfd:")) {
        string_map_insert(&modules->not_elf, key);
        return anonymous(modules, wanted);
    }
    bool is_rebuilt = live && elf && !elf_module_identity(elf)->inode;
    known =
        add(modules, elf ? MODULE_FILE : MODULE_UNREADABLE, wanted->path, wanted->build_id, elf);
    if (is_rebuilt)
        known->rebuilt =
            (struct rebuilt){wanted->pid, wanted->map->start, clock_read(CLOCK_REALTIME)};
    return string_map_insert(&modules->by_mapping, key)->pointer = known;
}

static bool is_anonymous(const char *path)
{
    static const char *const kinds[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                        "[anon",  "[heap",     "[stack"};
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (text_starts_with(path, kinds[i]))
            return true;
    return !*path;
}

/* libhugetlbfs copies code into a file of huge pages, which it removes at once. */
bool modules_may_be_copy(const char *path)
{
    return is_anonymous(path) || text_ends_with(path, DELETED);
}

struct mapping modules_program(struct modules *modules, uint32_t pid)
{
    uint32_t tid = process_living_thread(pid);
    AUTO_FREE char *link = xformat("/proc/%u/exe", tid);
    char path[PATH_MAX] = "";
    struct file_identity identity;
    if (readlink(link, path, sizeof path - 1) < 0 || !file_identify(link, &identity))
        return (struct mapping){0};
    struct map_event whole = {
        .end = identity.size, .device = identity.device, .inode = identity.inode, .path = path};
    struct mapping program = modules_map(modules, pid, clock_now(), &whole);
    const struct elf_module *elf = program.module ? program.module->elf : NULL;
    if (elf)
        program.bias =
            process_auxiliary(tid, elf_module_machine(elf), AT_ENTRY) - elf_entry_point(elf);
    return program;
}

struct mapping modules_map(struct modules *modules, uint32_t pid, uint64_t time,
                           const struct map_event *map)
{
    size_t length = strlen(map->path) - (text_ends_with(map->path, DELETED) ? strlen(DELETED) : 0);
    AUTO_FREE char *path = xstrndup(map->path, length);
    AUTO_FREE char *build_id =
        build_id_text(map->build_id, LESSER(map->build_id_size, sizeof map->build_id));
    struct wanted wanted = {map, pid, path, build_id, time};
    if (modules->origin == MODULES_LIVE)
        wanted.mapped_unix_ns += clock_read(CLOCK_REALTIME) - clock_now();

    struct mapping mapping = {{map->start, map->end},
                              map->start - map->offset,
                              .may_be_copy = modules_may_be_copy(map->path)};
    if (!strcmp(path, PATH_UNMAPPED))
        return mapping;
    if (is_anonymous(path))
        mapping.module = anonymous(modules, &wanted);
    else if (!strcmp(path, "[vdso]"))
        mapping.module = vdso(modules, &wanted);
    else
        mapping.module = file(modules, &wanted);
    const struct elf_module *elf = mapping.module->elf;
    uint64_t offset = mapping.module->kind == MODULE_VDSO ? 0 : map->offset;
    if (mapping.module->kind == MODULE_ANONYMOUS)
        mapping.bias = 0;
    else if (elf && !elf_load_bias(elf, mapping.range, offset, &mapping.bias))
        mapping.module = add(modules, MODULE_UNREADABLE, path, build_id, NULL);
    return mapping;
}

struct loaded_module *modules_kernel(struct modules *modules)
{
    if (!modules->kernel_sought && modules->on_this_kernel &&
        kernel_text_start(KERNEL_SYMBOLS_PATH)) {
        AUTO_FREE char *boot = kernel_boot_id();
        modules->kernel = add(modules, MODULE_KERNEL, MARKER_KERNEL, boot, NULL);
    }
    modules->kernel_sought = true;
    return modules->kernel;
}

void modules_assume_this_kernel(struct modules *modules)
{
    modules->on_this_kernel = true;
    modules->kernel_sought = modules->kernel != NULL;
}

struct error *modules_search(struct modules *modules, const struct symbol_folders *folders)
{
    return module_search_open(&modules->search, folders);
}

struct loaded_module *modules_find(const struct modules *modules, module_id row)
{
    return map_pointer(&modules->by_row, row);
}

struct elf_module *modules_elf(const struct modules *modules, module_id row)
{
    const struct loaded_module *module = modules_find(modules, row);
    return module ? module->elf : NULL;
}

struct symbolizer *modules_symbolizer(struct modules *modules, module_id row)
{
    struct loaded_module *module = modules_find(modules, row);
    if (module && module->elf && !module->symbolizer)
        module->symbolizer = symbolizer_new(module->elf);
    return module ? module->symbolizer : NULL;
}
