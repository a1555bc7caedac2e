#include "collect/probe/data/describe.h"

#include "collect/probe/data/scope.h"
#include "process/modules.h"
#include "store/tables/causes/compiled_function.h"
#include "store/tables/causes/shared_line.h"
#include "store/tables/property.h"

enum {
    MOST_SHARED_LINES = 4
};

/* The name of the variable or field at an address, or 0. */
static text_id name_of_address(struct data_scope *scope, const struct saved_access *access,
                               uint64_t address)
{
    const struct variable *best = NULL;
    vector_for_each (variable, data_scope_variables(scope, access->caller)) {
        bool holds =
            variable->target_address && address - variable->target_address < variable->target.size;
        if (holds && (!best || (best->is_pointer && (!variable->is_pointer ||
                                                     variable->target.size > best->target.size))))
            best = variable;
    }
    AUTO_FREE char *name = NULL;
    if (!best || best->is_pointer)
        name = variable_name_at(scope->elf, address - scope->probed->bias);
    if (best && (!name || type_is_record(&best->target))) {
        AUTO_FREE char *path = type_path(&best->target, address - best->target_address);
        AUTO_FREE char *type = type_name(&best->target);
        free(name);
        name = !best->is_pointer ? xformat("%s%s", best->name, path)
               : *path == '.'    ? xformat("%s of %s", path + 1, type)
                                 : xformat("*%s", best->name);
    }
    return name ? text_intern(scope->store, name) : 0;
}

static void add_shared_line(struct data_scope *scope, const struct saved_access *access)
{
    const struct line_user *rival = &access->rival;
    uint64_t line = access->address - access->address % LINE_SIZE;
    uint64_t overlap =
        (access->written & (rival->read | rival->written)) | (access->read & rival->written);
    uint64_t own = overlap ? overlap : access->written ? access->written : access->read;
    uint64_t other = overlap ? overlap : rival->written ? rival->written : rival->read;
    struct shared_line row = {
        .stack = scope->saved->stack,
        .thread = scope->saved->thread,
        .other_thread = rival->thread,
        .offset = (uint32_t)__builtin_ctzll(own),
        .other_offset = (uint32_t)__builtin_ctzll(other),
        .writes = access->written,
        .other_writes = rival->written,
        .overlaps = overlap,
    };
    row.name = name_of_address(scope, access, line + row.offset);
    row.other_name = name_of_address(scope, access, line + row.other_offset);
    shared_line_intern(scope->store, &row);
}

static void add_shared_lines(struct data_scope *scope)
{
    AUTO(map_free) struct map lines = {0};
    vector_for_each (access, &scope->saved->accesses)
        if (access->rival.thread && lines.count < MOST_SHARED_LINES &&
            !map_insert(&lines, access->address / LINE_SIZE)->value++)
            add_shared_line(scope, access);
}

void probed_function_describe(const struct probed_function *probed, struct collector_host *host)
{
    AUTO(data_scope_free)
    struct data_scope scope = {
        .store = host->store,
        .probed = probed,
        .elf = modules_elf(host->modules, probed->module),
        .symbolizer = modules_symbolizer(host->modules, probed->module),
    };
    if (!scope.symbolizer || elf_module_changed(scope.elf))
        return;
    uint64_t start = probed->range.start - probed->bias;
    struct unit_origin unit = unit_origin_at(scope.symbolizer, start);
    if (unit.producer && unit.source)
        compiled_function_intern(
            scope.store,
            &(struct compiled_function){start, probed->range.end - probed->bias, probed->module,
                                        text_intern(scope.store, unit.producer),
                                        text_intern(scope.store, unit.source)});
    if (function_is_unoptimised(scope.symbolizer, start)) {
        const char *file = symbolizer_place(scope.symbolizer, start)->frames.items->file;
        run_add_property(scope.store, host->run, PROPERTY_UNOPTIMISED,
                         file ? file : elf_module_path(scope.elf), 0);
    }
    for (size_t i = 0; i < LESSER(probed->traces_saved, SAVED_TRACES); i++) {
        data_scope_select(&scope, &probed->saved_traces[i]);
        data_scope_add_records(&scope);
        data_scope_add_arrays(&scope);
        add_shared_lines(&scope);
    }
}
