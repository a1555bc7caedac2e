#include "collect/probe/data/describe.h"

#include "collect/probe/data/scene.h"
#include "process/modules.h"
#include "store/tables/causes/shared_line.h"
#include "store/tables/property.h"

enum {
    MOST_SHARED_LINES = 4
};

/* The name of the variable or field at an address, or 0. */
static text_id name_of_address(struct scene *scene, const struct specimen_access *access,
                               uint64_t address)
{
    const struct variable *best = NULL;
    vector_for_each (variable, scene_variables(scene, access->caller)) {
        bool holds =
            variable->target_address && address - variable->target_address < variable->target.size;
        if (holds && (!best || (best->is_pointer && (!variable->is_pointer ||
                                                     variable->target.size > best->target.size))))
            best = variable;
    }
    AUTO_FREE char *name = NULL;
    if (!best || best->is_pointer)
        name = variable_name_at(scene->elf, address - scene->region->bias);
    if (best && (!name || type_is_record(&best->target))) {
        AUTO_FREE char *path = type_path(&best->target, address - best->target_address);
        AUTO_FREE char *type = type_name(&best->target);
        free(name);
        name = !best->is_pointer ? xformat("%s%s", best->name, path)
               : *path == '.'    ? xformat("%s of %s", path + 1, type)
                                 : xformat("*%s", best->name);
    }
    return name ? text_intern(scene->store, name) : 0;
}

static void add_shared_line(struct scene *scene, const struct specimen_access *access)
{
    const struct line_user *rival = &access->rival;
    uint64_t line = access->address - access->address % LINE_SIZE;
    uint64_t overlap =
        (access->written & (rival->read | rival->written)) | (access->read & rival->written);
    uint64_t own = overlap ? overlap : access->written ? access->written : access->read;
    uint64_t other = overlap ? overlap : rival->written ? rival->written : rival->read;
    struct shared_line row = {
        .stack = scene->specimen->stack,
        .thread = scene->specimen->thread,
        .other_thread = rival->thread,
        .offset = (uint32_t)__builtin_ctzll(own),
        .other_offset = (uint32_t)__builtin_ctzll(other),
        .writes = access->written,
        .other_writes = rival->written,
        .overlaps = overlap,
    };
    row.name = name_of_address(scene, access, line + row.offset);
    row.other_name = name_of_address(scene, access, line + row.other_offset);
    shared_line_intern(scene->store, &row);
}

static void add_shared_lines(struct scene *scene)
{
    AUTO(map_free) struct map lines = {0};
    vector_for_each (access, &scene->specimen->accesses)
        if (access->rival.thread && lines.count < MOST_SHARED_LINES &&
            !map_insert(&lines, access->address / LINE_SIZE)->value++)
            add_shared_line(scene, access);
}

void region_describe(const struct region *region, struct collector_host *host)
{
    AUTO(scene_free)
    struct scene scene = {
        .store = host->store,
        .region = region,
        .elf = modules_elf(host->modules, region->module),
        .symbolizer = modules_symbolizer(host->modules, region->module),
    };
    if (!scene.symbolizer || elf_module_changed(scene.elf))
        return;
    uint64_t start = region->range.start - region->bias;
    if (function_is_unoptimised(scene.symbolizer, start)) {
        const char *file = symbolizer_place(scene.symbolizer, start)->frames.items->file;
        property_intern(scene.store,
                        &(struct property){
                            host->run, text_intern(scene.store, PROPERTY_UNOPTIMISED),
                            text_intern(scene.store, file ? file : elf_module_path(scene.elf)), 0});
    }
    for (size_t i = 0; i < LESSER(region->specimens_taken, SPECIMENS); i++) {
        scene_show(&scene, &region->specimens[i]);
        scene_add_records(&scene);
        scene_add_arrays(&scene);
        add_shared_lines(&scene);
    }
}
