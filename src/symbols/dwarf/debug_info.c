/* .debug_aranges is never used: clang leaves it out, so a mixed link has only part of it. */
#include "symbols/dwarf/debug_info.h"

#include "base/search.h"
#include "elf/debug/debug_file.h"
#include "symbols/download.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

enum {
    MAX_NESTING = 256
};

struct scope_index {
    struct die_spans spans;
    bool thorough; /* it has the functions that are declared inside other functions and types */
};

static void warn(struct debug_info *info, const char *problem, const char *detail)
{
    vector_push(&info->warnings,
                xformat("%s: %s %s", elf_module_path(info->module), problem, detail));
}

/* False when it is missing. libdw would then look by itself, and take a file that does not match.
 */
static bool open_supplement(struct debug_info *info)
{
    const char *name;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->file.dwarf, &name, &id);
    if (size <= 0)
        return true;
    AUTO_FREE char *build_id = build_id_text(id, (size_t)size);
    AUTO(auto_elf_module)
    struct elf_module *file = elf_open_supplement(info->module, info->file.file, name, build_id);
    AUTO_FREE char *downloaded = file ? NULL : download_debug_file(build_id, &info->warnings);
    if (downloaded)
        error_free(elf_module_open(downloaded, &file));
    if (file)
        error_free(dwarf_file_open(file, &info->supplement));
    if (info->supplement.dwarf)
        dwarf_setalt(info->file.dwarf, info->supplement.dwarf);
    else
        warn(info, "lines and inlined frames are missing, because they need", name);
    return info->supplement.dwarf != NULL;
}

static struct elf_module *file_with_dwarf(struct debug_info *info)
{
    struct elf_module *module = info->module;
    if (elf_has_dwarf(module))
        return module;
    if (!elf_debug_file(module)) {
        AUTO_FREE char *path = download_debug_file(elf_module_build_id(module), &info->warnings);
        if (path)
            elf_offer_debug_file(module, path);
    }
    struct elf_module *file = elf_debug_file(module);
    return file && elf_has_dwarf(file) ? file : NULL;
}

void debug_info_open(struct debug_info *info, struct elf_module *module)
{
    *info = (struct debug_info){.module = module};
    struct elf_module *file = file_with_dwarf(info);
    AUTO_ERROR struct error *error = file ? dwarf_file_open(file, &info->file) : NULL;
    if (error)
        warn(info, "lines and inlined frames are missing:", error->message);
    if (!info->file.dwarf || !open_supplement(info)) {
        dwarf_file_close(&info->file);
        return;
    }
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *unit = NULL;
         !dwarf_get_units(info->file.dwarf, unit, &unit, NULL, &type, &die, NULL);)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            die_spans_add(&info->units, module, &die);
    die_spans_sort(&info->units);
}

void debug_info_close(struct debug_info *info)
{
    map_for_each (entry, &info->indexes) {
        vector_free(&((struct scope_index *)entry->pointer)->spans);
        free(entry->pointer);
    }
    map_free(&info->indexes);
    vector_free(&info->units);
    strings_free(&info->warnings);
    dwarf_file_close(&info->file);
    dwarf_file_close(&info->supplement);
}

bool debug_info_unit(struct debug_info *info, uint64_t address, Dwarf_Die *unit)
{
    return die_spans_find(&info->units, address, unit);
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static Dwarf_Die split_unit(struct debug_info *info, Dwarf_Die *skeleton)
{
    const char *name = text_attribute(skeleton, DW_AT_dwo_name);
    if (!name)
        name = text_attribute(skeleton, DW_AT_GNU_dwo_name);
    if (!name)
        return *skeleton;
    const char *folder = name[0] == '/' ? NULL : text_attribute(skeleton, DW_AT_comp_dir);
    AUTO_FREE char *path = folder ? xformat("%s/%s", folder, name) : xstrdup(name);
    /* libdw would wait for ever on a pipe of that name. */
    struct file_identity file;
    Dwarf_Die split = {0};
    if (file_identify(path, &file) && elf_trusts_owner(info->module, file.owner))
        dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    if (split.addr)
        return split;
    if (!info->lacks_split_unit)
        warn(info,
             "inlined frames are missing, because split DWARF is absent or out of date:", path);
    info->lacks_split_unit = true;
    return *skeleton;
}

static void add_functions(const struct debug_info *info, struct scope_index *index,
                          Dwarf_Die *parent, unsigned depth)
{
    die_for_each_child(child, parent)
    {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            die_spans_add(&index->spans, info->module, &child);
        if (depth < MAX_NESTING &&
            (index->thorough || tag == DW_TAG_namespace || tag == DW_TAG_module))
            add_functions(info, index, &child, depth + 1);
    }
}

static void add_blocks(const struct debug_info *info, struct scope_index *index, Dwarf_Die *parent,
                       unsigned depth)
{
    die_for_each_child(child, parent)
    {
        int tag = dwarf_tag(&child);
        bool is_block =
            tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
        if ((is_block || tag == DW_TAG_inlined_subroutine) &&
            !die_spans_add(&index->spans, info->module, &child) && is_block && depth < MAX_NESTING)
            add_blocks(info, index, &child, depth + 1);
    }
}

static struct scope_index *index_of(struct debug_info *info, Dwarf_Die *die, bool is_unit)
{
    struct map_entry *entry = map_insert(&info->indexes, (uintptr_t)die->addr);
    if (!entry->pointer) {
        struct scope_index *index = entry->pointer = xcalloc(1, sizeof *index);
        (is_unit ? add_functions : add_blocks)(info, index, die, 0);
        die_spans_sort(&index->spans);
    }
    return entry->pointer;
}

static bool find_function(struct debug_info *info, Dwarf_Die *unit, uint64_t address,
                          Dwarf_Die *function)
{
    struct scope_index *index = index_of(info, unit, true);
    if (!die_spans_find(&index->spans, address, function) && !index->thorough) {
        index->thorough = true;
        index->spans.count = 0;
        add_functions(info, index, unit, 0);
        die_spans_sort(&index->spans);
    }
    return die_spans_find(&index->spans, address, function);
}

void debug_info_scopes(struct debug_info *info, Dwarf_Die *unit, uint64_t address,
                       struct dwarf_scopes *scopes)
{
    Dwarf_Die whole = split_unit(info, unit), scope;
    vector_push(scopes, whole);
    bool found = find_function(info, &whole, address, &scope);
    for (unsigned depth = 0; found && depth < MAX_NESTING; depth++) {
        vector_push(scopes, scope);
        found = die_spans_find(&index_of(info, &scope, false)->spans, address, &scope);
    }
}

void debug_info_functions_starting(struct debug_info *info, uint64_t address,
                                   struct dwarf_scopes *functions)
{
    AUTO(vector_free) struct dwarf_scopes units = {0};
    Dwarf_Die found;
    die_spans_starting(&info->units, address, &units);
    if (!units.count && debug_info_unit(info, address, &found))
        vector_push(&units, found);
    AUTO(map_free) struct map seen = {0};
    vector_for_each (unit, &units) {
        Dwarf_Die whole = split_unit(info, unit);
        if (!map_insert(&seen, (uintptr_t)unit->addr)->value++ &&
            find_function(info, &whole, address, &found))
            die_spans_starting(&index_of(info, &whole, true)->spans, address, functions);
    }
}

void debug_info_list_units(struct debug_info *info, struct dwarf_scopes *units)
{
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *unit = NULL;
         !dwarf_get_units(info->file.dwarf, unit, &unit, NULL, &type, &die, NULL);)
        if (type == DW_UT_compile || type == DW_UT_skeleton || type == DW_UT_partial)
            vector_push(units, split_unit(info, &die));
}

/* Counts the rows at an address that end a sequence, and gives the first that does not. */
static size_t read_rows_at(Dwarf_Die *unit, uint64_t wanted, Dwarf_Line **first_inside)
{
    Dwarf_Lines *rows;
    Dwarf_Addr address;
    size_t count, ends = 0;
    *first_inside = NULL;
    if (dwarf_getsrclines(unit, &rows, &count))
        return 0;
    size_t at = PARTITION_POINT(
        i, count, !dwarf_lineaddr(dwarf_onesrcline(rows, i), &address) && address < wanted);
    bool is_end;
    for (Dwarf_Line *row;
         at < count && (row = dwarf_onesrcline(rows, at)) && !dwarf_lineaddr(row, &address) &&
         address == wanted && !dwarf_lineendsequence(row, &is_end);
         at++) {
        ends += is_end;
        *first_inside = *first_inside || is_end ? *first_inside : row;
    }
    return ends;
}

Dwarf_Line *line_row_at(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *row;
    read_rows_at(unit, address, &row);
    return row;
}

size_t line_sequences_ending(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *row;
    return read_rows_at(unit, address, &row);
}
