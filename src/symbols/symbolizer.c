#include "symbols/symbolizer.h"

#include "base/lines.h"
#include "symbols/debug_info.h"
#include "symbols/declarations.h"
#include "symbols/demangle.h"

#include <dwarf.h>
#include <inttypes.h>

struct symbolizer {
    struct elf_module *module;
    struct debug_info info;
    struct declarations declarations;
    struct map symbol_names; /* by the symbol's address */
    struct dwarf_scopes scopes;
    struct source_place place;
};

struct symbolizer *symbolizer_new(struct elf_module *module)
{
    struct symbolizer *symbolizer = xcalloc(1, sizeof *symbolizer);
    symbolizer->module = elf_module_hold(module);
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    map_for_each (entry, &symbolizer->symbol_names)
        free(entry->pointer);
    map_free(&symbolizer->symbol_names);
    vector_free(&symbolizer->scopes);
    vector_free(&symbolizer->place.frames);
    declarations_free(&symbolizer->declarations);
    debug_info_close(&symbolizer->info);
    elf_module_close(symbolizer->module);
    free(symbolizer);
}

static struct debug_info *info_of(struct symbolizer *symbolizer)
{
    if (!symbolizer->info.module)
        debug_info_open(&symbolizer->info, symbolizer->module);
    return &symbolizer->info;
}

Dwarf *symbolizer_dwarf(struct symbolizer *symbolizer)
{
    return info_of(symbolizer)->file.dwarf;
}

bool symbolizer_scopes(struct symbolizer *symbolizer, uint64_t address, struct dwarf_scopes *scopes)
{
    Dwarf_Die unit;
    size_t before = scopes->count;
    if (debug_info_unit(info_of(symbolizer), address, &unit))
        debug_info_scopes(&symbolizer->info, &unit, address, scopes);
    if (scopes->count < before + 2)
        scopes->count = before;
    return scopes->count > before;
}

static const char *symbol_name(struct symbolizer *symbolizer, const struct elf_symbol *symbol)
{
    struct map_entry *entry = map_insert(&symbolizer->symbol_names, symbol->range.start);
    if (!entry->pointer)
        entry->pointer = demangle(symbol->name);
    return entry->pointer;
}

static struct source_frame frame_of(struct symbolizer *symbolizer, Dwarf_Die *function,
                                    int language)
{
    struct declarations *declarations = &symbolizer->declarations;
    return (struct source_frame){.function = declared_name(declarations, function, language),
                                 .declared_file =
                                     declared_file(declarations, function, DW_AT_decl_file),
                                 .declared_line = declared_number(function, DW_AT_decl_line)};
}

static void add_inlined_frames(struct symbolizer *symbolizer, int language)
{
    struct source_place *place = &symbolizer->place;
    /* The first scope is the unit, whatever tag a damaged file gives it. */
    for (size_t i = 1; i < symbolizer->scopes.count; i++) {
        Dwarf_Die *scope = &symbolizer->scopes.items[i];
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        struct source_frame *caller = vector_last(&place->frames);
        caller->file = declared_file(&symbolizer->declarations, scope, DW_AT_call_file);
        caller->line = declared_number(scope, DW_AT_call_line);
        caller->column = declared_number(scope, DW_AT_call_column);
        struct source_frame frame = frame_of(symbolizer, scope, language);
        /* gcc describes the part that it split off a function as a call to that function. */
        if (place->frames.count == 1 && caller->line == frame.declared_line &&
            caller->file == frame.declared_file && caller->declared_line == frame.declared_line &&
            frame.function == frame_of(symbolizer, &symbolizer->scopes.items[1], language).function)
            continue;
        vector_push(&place->frames, frame);
    }
}

static void add_line(struct symbolizer *symbolizer, Dwarf_Die *unit, uint64_t address)
{
    struct source_frame *frame = vector_last(&symbolizer->place.frames);
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line = 0, column = 0;
    dwarf_lineno(row, &line);
    dwarf_linecol(row, &column);
    frame->file = source_path(&symbolizer->declarations, unit, dwarf_linesrc(row, NULL, NULL));
    frame->line = (uint32_t)line;
    frame->column = (uint32_t)column;
}

/* gcc gives the body of an OpenMP region no declaration, but its first line is the directive. */
static void declare_at_entry(struct symbolizer *symbolizer, Dwarf_Die *unit, Dwarf_Die *function,
                             struct source_frame *frame)
{
    Dwarf_Addr base, entry, end, address;
    Dwarf_Lines *rows;
    size_t count, first = 0;
    if (dwarf_ranges(function, 0, &base, &entry, &end) <= 0 ||
        dwarf_getsrclines(unit, &rows, &count))
        return;
    for (size_t after = count; first < after;) {
        size_t middle = first + (after - first) / 2;
        if (!dwarf_lineaddr(dwarf_onesrcline(rows, middle), &address) && address < entry)
            first = middle + 1;
        else
            after = middle;
    }
    Dwarf_Line *row;
    bool is_end = true;
    while ((row = dwarf_onesrcline(rows, first++)) && !dwarf_lineendsequence(row, &is_end) &&
           is_end)
        continue;
    int line;
    if (dwarf_lineaddr(row, &address) || address != entry || dwarf_lineno(row, &line))
        return;
    frame->declared_line = (uint32_t)line;
    frame->declared_file =
        source_path(&symbolizer->declarations, unit, dwarf_linesrc(row, NULL, NULL));
}

/* A symbol gives the public name, such as malloc for __libc_malloc, but Fortran's are made up, and
 * a function must have one name whether or not it was inlined. */
static bool prefers_declared_name(Dwarf_Die *function, const char *symbol, int language)
{
    return language_is_fortran(language) || (symbol_is_mangled(symbol) && !strchr(symbol, '.') &&
                                             dwarf_hasattr_integrate(function, DW_AT_inline) &&
                                             dwarf_hasattr(function, DW_AT_abstract_origin));
}

const struct source_place *symbolizer_place(struct symbolizer *symbolizer, uint64_t address)
{
    struct source_place *place = &symbolizer->place;
    Dwarf_Die unit;
    bool has_unit = debug_info_unit(info_of(symbolizer), address, &unit);
    symbolizer->scopes.count = place->frames.count = 0;
    if (has_unit)
        debug_info_scopes(&symbolizer->info, &unit, address, &symbolizer->scopes);
    Dwarf_Die *function = symbolizer->scopes.count > 1 ? &symbolizer->scopes.items[1] : NULL;
    int language = function ? dwarf_srclang(symbolizer->scopes.items) : 0;

    struct elf_symbol symbol = {{address, address}, NULL};
    elf_function_at(symbolizer->module, address, &symbol);
    place->function_start = symbol.range.start;
    struct source_frame outer = {0};
    if (function)
        outer = frame_of(symbolizer, function, language);
    if (function && !outer.declared_line && symbol.name && strstr(symbol.name, "._omp_fn."))
        declare_at_entry(symbolizer, &unit, function, &outer);
    if (symbol.name && !(outer.function && prefers_declared_name(function, symbol.name, language)))
        outer.function = symbol_name(symbolizer, &symbol);
    vector_push(&place->frames, outer);
    add_inlined_frames(symbolizer, language);
    if (has_unit)
        add_line(symbolizer, &unit, address);
    return place;
}

static void add_declared_ranges(Dwarf_Die *function, struct address_ranges *ranges)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;)
        if (start < end)
            vector_push(ranges, (struct address_range){start, end});
}

/* Static functions of several files may share a name, and then nothing pairs them with parts. */
static bool only_function_named(struct elf_module *module, const char *name,
                                struct elf_symbol *function)
{
    const struct elf_symbols *by_name = elf_functions_by_name(module);
    if (!elf_function_named(module, name, function))
        return false;
    for (size_t i = elf_symbols_lower_bound(by_name, name);
         i < by_name->count && !strcmp(by_name->items[i].name, name); i++)
        if (by_name->items[i].range.start != function->range.start)
            return false;
    return true;
}

static void add_symbol_ranges(struct elf_module *module, const struct elf_symbol *symbol,
                              struct address_ranges *ranges)
{
    const char *name = symbol->name ? symbol->name : "";
    size_t length = strlen(name) - (text_ends_with(name, ".cold") ? strlen(".cold") : 0);
    AUTO_FREE char *hot_name = xstrndup(name, length);
    AUTO_FREE char *cold_name = xformat("%s.cold", hot_name);
    struct elf_symbol hot, cold;
    if (length && only_function_named(module, hot_name, &hot) &&
        only_function_named(module, cold_name, &cold)) {
        vector_push(ranges, hot.range);
        vector_push(ranges, cold.range);
    } else {
        vector_push(ranges, symbol->range);
    }
}

bool symbolizer_function_ranges(struct symbolizer *symbolizer, uint64_t address,
                                struct address_ranges *ranges)
{
    size_t before = ranges->count;
    struct elf_symbol symbol;
    symbolizer->scopes.count = 0;
    if (symbolizer_scopes(symbolizer, address, &symbolizer->scopes))
        add_declared_ranges(&symbolizer->scopes.items[1], ranges);
    else if (elf_function_at(symbolizer->module, address, &symbol))
        add_symbol_ranges(symbolizer->module, &symbol, ranges);
    return ranges->count > before;
}

char *variable_name_at(struct elf_module *module, uint64_t address)
{
    struct elf_symbol variable;
    if (!elf_variable_at(module, address, &variable))
        return NULL;
    AUTO_FREE char *name = demangle(variable.name);
    /* gcc numbers the static variables of functions. */
    char *dot = strrchr(name, '.');
    if (dot && dot > name && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")])
        *dot = '\0';
    uint64_t offset = address - variable.range.start;
    return offset ? xformat("%s+%" PRIu64, name, offset) : TAKE(name);
}

char *symbolizer_take_warning(struct symbolizer *symbolizer)
{
    struct strings *warnings = &symbolizer->info.warnings;
    return warnings->count ? warnings->items[--warnings->count] : NULL;
}
