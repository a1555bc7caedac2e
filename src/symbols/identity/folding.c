#include "symbols/identity/folding.h"

#include "arch/jump.h"
#include "base/buffer.h"
#include "symbols/demangle.h"
#include "unwind/table.h"

#include <ctype.h>
#include <dwarf.h>

enum {
    MOST_NAMED = 3
};

struct wrapper {
    uint64_t start, target;
    Dwarf_Die die;
};

struct wrappers VECTOR(struct wrapper);

/* The code that is being looked into. */
struct folding_query {
    struct folding *folding;
    const struct elf_symbol *symbol;
    enum folding_linker linker;
    Dwarf_Die unit, *function; /* NULL unless a compiler's DWARF describes it */
    int language;
};

void folding_free(struct folding *folding)
{
    map_for_each (entry, &folding->by_start) {
        struct folded_code *code = entry->pointer;
        if (code)
            vector_free(&code->functions);
        free(code);
    }
    map_for_each (entry, &folding->wrappers) {
        vector_free(entry->pointer);
        free(entry->pointer);
    }
    map_free_with_pointers(&folding->with_candidates);
    eliminated_functions_free(&folding->eliminated);
    map_free(&folding->by_start);
    map_free(&folding->wrappers);
    definitions_free(&folding->definitions);
}

static void drop_repeats(struct function_identities *functions)
{
    vector_sort(functions, identities_compare);
    size_t kept = 0;
    vector_for_each (function, functions)
        if (!kept || identities_compare(function, &functions->items[kept - 1]))
            functions->items[kept++] = *function;
    functions->count = kept;
}

/* C libraries give their functions such names beside the public ones. */
static bool is_reserved(const char *symbol)
{
    AUTO_FREE char *name = demangle(symbol);
    return !symbol_is_mangled(symbol) && name[0] == '_' &&
           (name[1] == '_' || isupper((unsigned char)name[1]));
}

/* Only DWARF proves that a name is a function's own and no alias. Without it, a name counts if the
 * linker can fold, or the compiler could: it folds the static functions of a file. */
static void add_symbol(struct folding_query *query, const struct elf_definition *definition,
                       struct function_identities *functions)
{
    struct folding *folding = query->folding;
    const char *symbol = definition->symbol.name;
    struct function_identity identity;
    if (query->function && definitions_find(&folding->definitions, folding->info,
                                            folding->identities, definition, &identity)) {
        vector_push(functions, identity);
        return;
    }
    identity = identity_of_symbol(folding->identities, &definition->symbol);
    bool may_fold = query->linker != LINKER_OTHER || definition->file || symbol_is_rust(symbol);
    /* Clang makes the destructor of a class that adds nothing an alias of its base's. */
    bool is_alias = symbol_is_mangled(symbol)
                        ? query->function && *unqualified_name(identity.name) == '~'
                        : query->function || definition->is_weak || is_reserved(symbol);
    if (may_fold && !is_alias)
        vector_push(functions, identity);
}

static void add_symbols(struct folding_query *query, struct function_identities *functions)
{
    struct identities *identities = query->folding->identities;
    AUTO(vector_free) struct elf_definitions here = {0};
    elf_definitions_at(identities->module, query->symbol->range.start, &here);
    if (here.count < 2)
        return;
    /* All this spares most programs the reading of every unit. */
    AUTO(vector_free) struct function_identities named = {0};
    bool any_local = false, any_reserved = false;
    vector_for_each (definition, &here) {
        any_local |= definition->is_local;
        any_reserved |= is_reserved(definition->symbol.name);
    }
    if (query->linker == LINKER_OTHER && !symbol_is_rust(query->symbol->name) &&
        (any_reserved || !any_local))
        return;
    size_t kept = 0;
    vector_for_each (definition, &here)
        if (definition->symbol.range.end == query->symbol->range.end) {
            vector_push(&named, identity_of_symbol(identities, &definition->symbol));
            here.items[kept++] = *definition;
        }
    drop_repeats(&named);
    for (size_t i = 0; named.count > 1 && i < kept; i++)
        add_symbol(query, &here.items[i], functions);
    drop_repeats(functions);
}

static void add_entries(struct folding_query *query, struct function_identities *functions)
{
    AUTO(vector_free) struct dwarf_scopes entries = {0};
    debug_info_functions_starting(query->folding->info, query->symbol->range.start, &entries);
    vector_for_each (entry, &entries) {
        Dwarf_Die unit;
        struct function_identity identity =
            identity_of_entry(query->folding->identities, entry,
                              dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0);
        if (identity.name)
            vector_push(functions, identity);
    }
    drop_repeats(functions);
}

/* A public function needs an address of its own, so GCC leaves a jump there, and an entry without
 * code. */
static const struct wrappers *wrappers_of_unit(struct folding *folding, Dwarf_Die *unit)
{
    struct map_entry *entry = map_insert(&folding->wrappers, (uintptr_t)unit->addr);
    if (entry->pointer)
        return entry->pointer;
    struct wrappers *wrappers = entry->pointer = xcalloc(1, sizeof *wrappers);
    struct elf_module *module = folding->identities->module;
    struct code_view code = module_code_view(module);
    AUTO(vector_free) struct dwarf_scopes functions = {0};
    list_defined_functions(unit, &functions);
    vector_for_each (function, &functions) {
        if (!has_no_code(function) || !dwarf_hasattr_integrate(function, DW_AT_external))
            continue;
        const char *name = linkage_name(function) ?: dwarf_diename(function);
        struct elf_symbol symbol;
        if (name && elf_function_named(module, name, &symbol))
            vector_push(wrappers,
                        (struct wrapper){symbol.range.start,
                                         direct_jump_target(&code, symbol.range.start), *function});
    }
    return wrappers;
}

static bool add_wrappers(struct folding_query *query, struct function_identities *functions)
{
    struct folding *folding = query->folding;
    size_t before = functions->count;
    vector_for_each (wrapper, wrappers_of_unit(folding, &query->unit)) {
        /* The linker may have kept the copy of another unit, which is an ordinary tail call. */
        AUTO(vector_free) struct dwarf_scopes described = {0};
        if (wrapper->target != query->symbol->range.start)
            continue;
        debug_info_functions_starting(folding->info, wrapper->start, &described);
        if (!described.count)
            vector_push(functions,
                        identity_of_entry(folding->identities, &wrapper->die, query->language));
    }
    if (functions->count == before)
        return false;
    vector_push(functions,
                identity_of_entry(folding->identities, query->function, query->language));
    drop_repeats(functions);
    return true;
}

/* The functions are sorted, so equal texts follow each other. */
static char *alternatives(const struct function_identities *functions, bool with_signatures)
{
    AUTO(vector_free) struct VECTOR(const char *) texts = {0};
    vector_for_each (function, functions) {
        const char *text =
            with_signatures && function->signature ? function->signature : function->name;
        if (!texts.count || strcmp(text, *vector_last(&texts)) != 0)
            vector_push(&texts, text);
    }
    struct buffer joined = {0};
    size_t named = texts.count > MOST_NAMED ? MOST_NAMED - 1 : texts.count;
    for (size_t i = 0; i < named; i++)
        buffer_printf(&joined, "%s%s", i ? " or " : "", texts.items[i]);
    if (named < texts.count)
        buffer_printf(&joined, " or %zu others", texts.count - named);
    return buffer_take_text(&joined);
}

static struct function_identity any_of(struct identities *identities,
                                       const struct function_identities *functions)
{
    struct function_identity any = {
        .name = identities_own(identities, alternatives(functions, false)),
        .signature = identities_own(identities, alternatives(functions, true)),
        .instance = identities_own(identities, xformat("one of %zu", functions->count))};
    if (!strcmp(any.signature, any.name))
        any.signature = NULL;
    return any;
}

static struct folded_code *inquire(struct folding *folding, const struct elf_symbol *symbol)
{
    struct folding_query query = {folding, symbol,
                                  .linker = elf_folding_linker(folding->identities->module)};
    AUTO(vector_free) struct dwarf_scopes scopes = {0};
    Dwarf_Die skeleton;
    if (debug_info_unit(folding->info, symbol->range.start, &skeleton))
        debug_info_scopes(folding->info, &skeleton, symbol->range.start, &scopes);
    if (scopes.count > 1) {
        query.unit = scopes.items[0];
        query.language = dwarf_srclang(&query.unit);
        query.function = &scopes.items[1];
        /* An assembler describes every name, aliases too. */
        if (query.language == DW_LANG_Mips_Assembler ||
            !identity_of_entry(folding->identities, query.function, query.language).name)
            return NULL;
    }
    struct folded_code code = {0};
    add_symbols(&query, &code.functions);
    if (query.function && query.linker == LINKER_GOLD) {
        struct function_identities described = {0};
        add_entries(&query, &described);
        bool is_fuller = described.count >= code.functions.count;
        vector_free(is_fuller ? &code.functions : &described);
        code.functions = is_fuller ? described : code.functions;
    }
    if (query.function && add_wrappers(&query, &code.functions))
        code.redirecting_unit = query.unit.cu;
    if (code.functions.count < 2) {
        vector_free(&code.functions);
        return NULL;
    }
    code.any = any_of(folding->identities, &code.functions);
    code.has_lines = query.function && line_sequences_ending(&skeleton, symbol->range.end) < 2;
    return xmemdup(&code, sizeof code);
}

const struct folded_code *folded_code_of(struct folding *folding, const struct elf_symbol *symbol)
{
    if (!symbol->name)
        return NULL;
    struct map_entry *entry = map_find(&folding->by_start, symbol->range.start);
    if (entry)
        return entry->pointer;
    struct folded_code *code = inquire(folding, symbol);
    return map_insert(&folding->by_start, symbol->range.start)->pointer = code;
}

/* A function that kept its symbol shows where it went. */
static bool was_folded_elsewhere(struct folding *folding, Dwarf_Die *function,
                                 const struct function_identity *candidate)
{
    Dwarf_Die unit;
    AUTO(vector_free) struct dwarf_scopes others = {0};
    if (dwarf_diecu(function, &unit, NULL, NULL))
        list_defined_functions(&unit, &others);
    vector_for_each (other, &others) {
        Dwarf_Addr base, start, end;
        struct elf_symbol symbol;
        if (definition_of(*other).addr == definition_of(*function).addr ||
            dwarf_ranges(other, 0, &base, &start, &end) <= 0 ||
            !elf_function_at(folding->identities->module, start, &symbol))
            continue;
        const struct folded_code *code = folded_code_of(folding, &symbol);
        if (code && bsearch(candidate, code->functions.items, code->functions.count,
                            sizeof *candidate, identities_compare))
            return true;
    }
    return false;
}

static struct function_identity *any_of_twins(struct folding *folding, Dwarf_Die *function,
                                              int language)
{
    AUTO(vector_free) struct dwarf_scopes candidates = {0};
    AUTO(vector_free) struct function_identities functions = {0};
    list_fold_candidates(&folding->eliminated, function, &candidates);
    if (!candidates.count)
        return NULL;
    vector_push(&candidates, *function);
    vector_for_each (candidate, &candidates) {
        struct function_identity identity =
            identity_of_entry(folding->identities, candidate, language);
        if (identity.name && (candidate == vector_last(&candidates) ||
                              !was_folded_elsewhere(folding, function, &identity)))
            vector_push(&functions, identity);
    }
    drop_repeats(&functions);
    if (functions.count < 2)
        return NULL;
    struct function_identity any = any_of(folding->identities, &functions);
    return xmemdup(&any, sizeof any);
}

void include_fold_candidates(struct folding *folding, Dwarf_Die *function, int language,
                             struct function_identity *identity)
{
    uintptr_t key = (uintptr_t)definition_of(*function).addr;
    if (!map_find(&folding->with_candidates, key)) {
        struct function_identity *any = any_of_twins(folding, function, language);
        map_insert(&folding->with_candidates, key)->pointer = any;
    }
    const struct function_identity *any = map_pointer(&folding->with_candidates, key);
    *identity = any ? *any : *identity;
}
