#include "symbols/symbolizer.h"

#include "base/text/lines.h"
#include "symbols/demangle.h"
#include "symbols/identity/call_sites.h"

#include <dwarf.h>
#include <inttypes.h>

struct symbolizer {
    struct elf_module *module;
    struct debug_info info;
    struct identities identities;
    struct folding folding;
    struct dwarf_scopes scopes;
    struct source_place place;
};

struct symbolizer *symbolizer_new(struct elf_module *module)
{
    struct symbolizer *symbolizer = xcalloc(1, sizeof *symbolizer);
    symbolizer->module = symbolizer->identities.module = elf_module_hold(module);
    symbolizer->folding =
        (struct folding){.info = &symbolizer->info, .identities = &symbolizer->identities};
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    vector_free(&symbolizer->scopes);
    vector_free(&symbolizer->place.frames);
    vector_free(&symbolizer->place.kept_frames);
    folding_free(&symbolizer->folding);
    identities_free(&symbolizer->identities);
    debug_info_close(&symbolizer->info);
    elf_module_close(symbolizer->module);
    free(symbolizer);
}

static struct debug_info *info_of(struct symbolizer *symbolizer)
{
    if (symbolizer->info.module)
        return &symbolizer->info;
    debug_info_open(&symbolizer->info, symbolizer->module);
    const char *problem = elf_symbols_problem(symbolizer->module);
    if (problem)
        vector_push(
            &symbolizer->info.warnings,
            xformat("%s: names are missing: %s", elf_module_path(symbolizer->module), problem));
    return &symbolizer->info;
}

void symbolizer_read_debug_info(struct symbolizer *symbolizer)
{
    info_of(symbolizer);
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

static void add_inlined_frames(struct symbolizer *symbolizer, int language)
{
    struct source_place *place = &symbolizer->place;
    struct identities *identities = &symbolizer->identities;
    /* The first scope is the unit, whatever tag a damaged file gives it. */
    for (size_t i = 1; i < symbolizer->scopes.count; i++) {
        Dwarf_Die *scope = &symbolizer->scopes.items[i];
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        struct source_frame *caller = vector_last(&place->frames);
        caller->file = declared_file(&identities->declarations, scope, DW_AT_call_file);
        caller->line = declared_number(scope, DW_AT_call_line);
        caller->column = declared_number(scope, DW_AT_call_column);
        struct function_identity callee = identity_of_entry(identities, scope, language);
        struct function_identity outer =
            place->frames.count == 1
                ? identity_of_entry(identities, &symbolizer->scopes.items[1], language)
                : caller->function;
        /* gcc describes the part that it split off a function as a call to that function, and so
         * the variants of a constructor or destructor. */
        if (!identities_compare(&callee, &outer) &&
            ((caller->line == callee.line && caller->file == callee.file) ||
             (callee.name && *unqualified_name(callee.name) == '~')))
            continue;
        include_fold_candidates(&symbolizer->folding, scope, language, &callee);
        vector_push(&place->frames, (struct source_frame){.function = callee});
    }
}

static void add_line(struct symbolizer *symbolizer, Dwarf_Die *unit, uint64_t address)
{
    struct source_frame *frame = vector_last(&symbolizer->place.frames);
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line = 0, column = 0;
    dwarf_lineno(row, &line);
    dwarf_linecol(row, &column);
    frame->file =
        source_path(&symbolizer->identities.declarations, unit, dwarf_linesrc(row, NULL, NULL));
    frame->line = (uint32_t)line;
    frame->column = (uint32_t)column;
}

/* gcc gives the body of an OpenMP region no declaration, but its first line is the directive. */
static void declare_at_entry(struct symbolizer *symbolizer, Dwarf_Die *unit, Dwarf_Die *function,
                             struct function_identity *identity)
{
    Dwarf_Addr base, entry, end;
    Dwarf_Line *row =
        dwarf_ranges(function, 0, &base, &entry, &end) > 0 ? line_row_at(unit, entry) : NULL;
    int line;
    if (dwarf_lineno(row, &line))
        return;
    identity->line = (uint32_t)line;
    identity->file =
        source_path(&symbolizer->identities.declarations, unit, dwarf_linesrc(row, NULL, NULL));
}

/* A symbol gives the public name, such as malloc for __libc_malloc, but Fortran's are made up, and
 * a function must have one name whether or not it was inlined. */
static bool prefers_declared_name(Dwarf_Die *function, const char *symbol, int language)
{
    return language_is_fortran(language) ||
           (symbol_is_mangled(symbol) && !strstr(symbol, "._omp_fn.") &&
            dwarf_hasattr_integrate(function, DW_AT_inline) &&
            dwarf_hasattr(function, DW_AT_abstract_origin));
}

static struct function_identity outer_function(struct symbolizer *symbolizer, Dwarf_Die *unit,
                                               const struct elf_symbol *symbol, int language)
{
    Dwarf_Die *function = symbolizer->scopes.count > 1 ? &symbolizer->scopes.items[1] : NULL;
    struct function_identity declared = {0};
    if (function)
        declared = identity_of_entry(&symbolizer->identities, function, language);
    if (function && !declared.line && symbol->name && strstr(symbol->name, "._omp_fn."))
        declare_at_entry(symbolizer, unit, function, &declared);
    if (!symbol->name || (declared.name && prefers_declared_name(function, symbol->name, language)))
        return declared;
    struct function_identity named = identity_of_symbol(&symbolizer->identities, symbol);
    if (!declared.file)
        return named;
    if (named.signature || !texts_equal(named.name, declared.name))
        declared.signature = named.signature;
    declared.name = named.name;
    return declared;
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

static void note_folding(struct symbolizer *symbolizer, struct elf_symbol symbol)
{
    struct source_place *place = &symbolizer->place;
    struct elf_symbol hot;
    if (symbol.name && text_ends_with(symbol.name, ".cold")) {
        AUTO_FREE char *name = xstrndup(symbol.name, strlen(symbol.name) - strlen(".cold"));
        symbol = only_function_named(symbolizer->module, name, &hot) ? hot : symbol;
    }
    const struct folded_code *code = folded_code_of(&symbolizer->folding, &symbol);
    if (!code)
        return;
    place->folded = &code->functions;
    for (size_t i = 0; code->has_lines && i < place->frames.count; i++)
        vector_push(&place->kept_frames, place->frames.items[i]);
    /* The symbol is that of any of them. */
    if (place->kept_frames.count && symbolizer->scopes.count > 1)
        place->kept_frames.items[0].function =
            identity_of_entry(&symbolizer->identities, &symbolizer->scopes.items[1],
                              dwarf_srclang(symbolizer->scopes.items));
    place->frames.items[0] = (struct source_frame){.function = code->any};
    place->frames.count = 1;
}

const struct source_place *symbolizer_place(struct symbolizer *symbolizer, uint64_t address)
{
    struct source_place *place = &symbolizer->place;
    Dwarf_Die unit;
    bool has_unit = debug_info_unit(info_of(symbolizer), address, &unit);
    symbolizer->scopes.count = place->frames.count = place->kept_frames.count = 0;
    if (has_unit)
        debug_info_scopes(&symbolizer->info, &unit, address, &symbolizer->scopes);
    int language = symbolizer->scopes.count > 1 ? dwarf_srclang(symbolizer->scopes.items) : 0;

    struct elf_symbol symbol = {{address, address}, NULL};
    elf_function_at(symbolizer->module, address, &symbol);
    *place = (struct source_place){place->frames, address, symbol.range.start,
                                   .kept_frames = place->kept_frames};
    vector_push(&place->frames, (struct source_frame){.function = outer_function(
                                                          symbolizer, &unit, &symbol, language)});
    if (symbolizer->scopes.count > 1)
        include_fold_candidates(&symbolizer->folding, &symbolizer->scopes.items[1], language,
                                &place->frames.items->function);
    add_inlined_frames(symbolizer, language);
    if (has_unit)
        add_line(symbolizer, &unit, address);
    note_folding(symbolizer, symbol);
    return place;
}

const struct source_place *symbolizer_call_place(struct symbolizer *symbolizer, uint64_t address)
{
    symbolizer_place(symbolizer, address);
    describe_call(&symbolizer->folding, &symbolizer->scopes, &symbolizer->place);
    return &symbolizer->place;
}

static void add_declared_ranges(Dwarf_Die *function, struct address_ranges *ranges)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;)
        if (start < end)
            vector_push(ranges, (struct address_range){start, end});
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
