#include "process/naming/renaming.h"

#include "base/system/progress.h"
#include "process/module_search.h"
#include "process/naming/sites.h"
#include "symbols/download.h"

struct unnamed_location {
    module_id module;
    location_id location;
};

struct unnamed_locations VECTOR(struct unnamed_location);

/* 2 with a line, 1 with only a name. */
static int detail(const struct store *store, site_id id)
{
    const struct site *site = site_at(store, id);
    if (!id || function_at(store, site->function)->kind != FUNCTION_NAMED)
        return 0;
    return site->line ? 2 : 1;
}

static int compare_pending(const void *left, const void *right)
{
    const struct unnamed_location *a = left, *b = right;
    int order = COMPARE(a->module, b->module);
    return order ? order : COMPARE(a->location, b->location);
}

static struct elf_module *find_file(const struct store *store, const struct module_search *search,
                                    const struct module *row)
{
    const char *path = text_at(store, row->path);
    if (row->kind != MODULE_FILE && row->kind != MODULE_UNREADABLE && row->kind != MODULE_VDSO)
        return NULL;
    if (row->build_id)
        return module_search_find(search, path, text_at(store, row->build_id));
    AUTO(auto_elf_module)
    struct elf_module *file = row->file_size ? module_search_at(search, path) : NULL;
    bool same = file && elf_module_identity(file)->size == row->file_size &&
                elf_module_identity(file)->modified_ns == row->modified_ns;
    return same ? TAKE(file) : NULL;
}

struct elf_module *module_reopen(const struct store *store, row_id module,
                                 const struct symbol_folders *folders)
{
    AUTO(module_search_free) struct module_search search = {0};
    error_free(module_search_open(&search, folders));
    return find_file(store, &search, module_at(store, module));
}

static void name_from_file(struct store *store, struct elf_module *file,
                           const struct unnamed_location *first, const struct unnamed_location *end)
{
    struct symbolizer *symbolizer = symbolizer_new(file);
    AUTO(site_writer_free) struct site_writer writer = {.store = store};
    bool has_offsets = module_at(store, first->module)->kind == MODULE_UNREADABLE;
    for (const struct unnamed_location *at = first; at < end; at++) {
        progress_show("Reading debug information");
        struct location location = *location_at(store, at->location);
        uint64_t address = location.address;
        if (has_offsets && !elf_address_of_offset(file, location.address, &address))
            continue;
        struct location named = location_with_place(
            &writer, at->location,
            (location.is_call ? symbolizer_call_place : symbolizer_place)(symbolizer, address));
        if (!location.site || detail(store, named.site) > detail(store, location.site))
            *location_edit(store, at->location) = named;
    }
    for (char *warning; (warning = symbolizer_take_warning(symbolizer)); free(warning))
        run_warn(store, 0, "%s", warning);
    symbolizer_free(symbolizer);
}

static void name_from_kernel(struct store *store, const struct unnamed_location *first,
                             const struct unnamed_location *end)
{
    AUTO_FREE char *boot = kernel_boot_id();
    if (!*boot || strcmp(boot, text_at(store, module_at(store, first->module)->build_id)) != 0)
        return;
    AUTO(kernel_symbols_free) struct kernel_symbols kernel = {.path = KERNEL_SYMBOLS_PATH};
    for (const struct unnamed_location *at = first; at < end; at++) {
        if (location_at(store, at->location)->site)
            continue;
        AUTO_FREE char *name = kernel_name_at(&kernel, location_at(store, at->location)->address);
        site_id site = site_of_name(store, at->module, name, 0);
        location_edit(store, at->location)->site = site;
    }
}

static struct elf_module *download_file(struct store *store, const char *build_id)
{
    AUTO(strings_free) struct strings warnings = {0};
    AUTO_FREE char *path = download_debug_file(build_id, &warnings);
    vector_for_each (warning, &warnings)
        run_warn(store, 0, "%s", *warning);
    AUTO(auto_elf_module) struct elf_module *file = NULL;
    if (path)
        error_free(elf_module_open(path, &file));
    return file && !strcmp(elf_module_build_id(file), build_id) ? TAKE(file) : NULL;
}

static void name_module(struct store *store, const struct module_search *search,
                        const struct unnamed_location *first, const struct unnamed_location *end)
{
    struct module row = *module_at(store, first->module);
    AUTO(auto_elf_module) struct elf_module *file = find_file(store, search, &row);
    if (!file && row.kind == MODULE_FILE)
        file = download_file(store, text_at(store, row.build_id));
    if (file)
        name_from_file(store, file, first, end);
    else if (row.kind == MODULE_KERNEL)
        name_from_kernel(store, first, end);
    bool warned = file || text_at(store, row.path)[0] != '/';
    for (const struct unnamed_location *at = first; at < end; at++) {
        const struct location *location = location_at(store, at->location);
        if (location->site)
            continue;
        if (!warned)
            warn_of_missing_file(store, 0, at->module);
        warned = true;
        site_id site = site_of_name(store, at->module, NULL, location->address);
        location_edit(store, at->location)->site = site;
    }
}

struct error *rename_locations(struct store *store, const struct symbol_folders *folders)
{
    AUTO(module_search_free) struct module_search search = {0};
    TRY(module_search_open(&search, folders));
    bool again = folders && (folders->symbols || folders->sysroot);
    AUTO(vector_free) struct unnamed_locations pending = {0};
    for (location_id id = 1; id < location_end(store); id++) {
        const struct location *location = location_at(store, id);
        if (!location->site || (again && location->address && detail(store, location->site) < 2))
            vector_push(&pending, (struct unnamed_location){location->module, id});
    }
    vector_sort(&pending, compare_pending);
    for (size_t first = 0, end = 0; first < pending.count; first = end) {
        while (end < pending.count && pending.items[end].module == pending.items[first].module)
            end++;
        name_module(store, &search, pending.items + first, pending.items + end);
    }
    progress_end();
    return NULL;
}
