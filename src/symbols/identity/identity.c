#include "symbols/identity/identity.h"

#include "base/text/lines.h"
#include "symbols/demangle.h"
#include "symbols/identity/signatures.h"

#include <dwarf.h>

void identities_free(struct identities *identities)
{
    map_for_each (entry, &identities->of_entries)
        free(entry->pointer);
    string_map_for_each (entry, &identities->of_symbols)
        free(entry->pointer);
    map_free(&identities->of_entries);
    string_map_free(&identities->of_symbols);
    strings_free(&identities->texts);
    declarations_free(&identities->declarations);
}

const char *identities_own(struct identities *identities, char *text)
{
    if (text)
        vector_push(&identities->texts, text);
    return text;
}

static int compare_texts(const char *one, const char *other)
{
    return strcmp(one ? one : "", other ? other : "");
}

bool texts_equal(const char *one, const char *other)
{
    return !compare_texts(one, other);
}

int identities_compare(const void *left, const void *right)
{
    const struct function_identity *a = left, *b = right;
    int order = compare_texts(a->name, b->name);
    order = order ? order : compare_texts(a->signature, b->signature);
    order = order ? order : compare_texts(a->file, b->file);
    order = order ? order : compare_texts(a->instance, b->instance);
    return order ? order : COMPARE(a->line, b->line);
}

/* The legacy mangling has no type arguments and no numbers of closures, but the entry's name has.
 */
static char *rust_signature(const char *name, const char *linkage, Dwarf_Die *function)
{
    const char *own = dwarf_diename(function), *last = unqualified_name(name);
    if (!own || !text_starts_with(linkage, "_ZN") || !strcmp(own, last))
        return NULL;
    return xformat("%.*s%s", (int)(last - name), name, own);
}

/* GCC gives a lambda's operator() no place, but gives one to its class. */
static void place_at_class(struct declarations *declarations, Dwarf_Die *declaration,
                           struct function_identity *identity)
{
    AUTO(vector_free) struct dwarf_scopes scopes = {0};
    enclosing_scopes(declarations, declaration, &scopes);
    if (scopes.count && is_class(vector_last(&scopes))) {
        identity->file = declared_file(declarations, vector_last(&scopes), DW_AT_decl_file);
        identity->line = declared_number(vector_last(&scopes), DW_AT_decl_line);
    }
}

static struct function_identity read_entry(struct identities *identities, Dwarf_Die *function,
                                           Dwarf_Die *declaration, int language)
{
    struct declarations *declarations = &identities->declarations;
    struct function_identity identity = {
        .name = identities_own(identities, declared_name(declarations, function, language)),
        .file = declared_file(declarations, function, DW_AT_decl_file),
        .line = declared_number(function, DW_AT_decl_line)};
    if (!identity.name)
        return identity;
    const char *linkage = linkage_name(function), *own = dwarf_diename(function);
    if (language == DW_LANG_Rust && linkage)
        identity.signature =
            identities_own(identities, rust_signature(identity.name, linkage, function));
    if (!language_is_cxx(language))
        return identity;

    /* GCC gives no linkage name to what other files cannot call, nor to extern "C". */
    linkage = linkage ? linkage : own && symbol_is_mangled(own) ? own : NULL;
    bool is_private = linkage ? strstr(linkage, "_GLOBAL__N_") != NULL
                              : !dwarf_hasattr_integrate(function, DW_AT_external);
    identity.signature = identities_own(
        identities, linkage      ? demangle_signature(linkage)
                    : is_private ? declared_signature(declarations, declaration, identity.name)
                                 : NULL);
    if (is_private)
        identity.instance =
            identities_own(identities, local_type_places(declarations, declaration));
    if (!identity.line && strstr(identity.name, "operator()"))
        place_at_class(declarations, declaration, &identity);
    return identity;
}

struct function_identity identity_of_entry(struct identities *identities, Dwarf_Die *function,
                                           int language)
{
    Dwarf_Die definition = definition_of(*function), declaration = first_declaration(definition);
    struct map_entry *entry = map_insert(&identities->of_entries, (uintptr_t)definition.addr);
    if (!entry->pointer) {
        struct function_identity identity =
            read_entry(identities, &definition, &declaration, language);
        entry->pointer = xmemdup(&identity, sizeof identity);
    }
    return *(struct function_identity *)entry->pointer;
}

/* Every symbol that is the plain name or a compiler's copy of it, in the order of names. */
static void list_namesakes(struct elf_module *module, const char *plain,
                           struct elf_definitions *namesakes)
{
    const struct elf_symbols *by_name = elf_functions_by_name(module);
    size_t length = strlen(plain);
    for (size_t i = elf_symbols_lower_bound(by_name, plain); i < by_name->count; i++) {
        const struct elf_symbol *symbol = &by_name->items[i];
        if (strncmp(symbol->name, plain, length) != 0 || (uint8_t)symbol->name[length] > '.')
            break;
        AUTO_FREE char *other = symbol_without_copy_suffixes(symbol->name);
        AUTO(vector_free) struct elf_definitions here = {0};
        if (!strcmp(other, plain))
            elf_definitions_at(module, symbol->range.start, &here);
        vector_for_each (definition, &here)
            if (definition->symbol.name == symbol->name)
                vector_push(namesakes, *definition);
    }
}

/* Link-time optimisation renames the static functions that share a name, as in parse.lto_priv.1. */
static char *link_time_suffix(const char *symbol, size_t plain_length)
{
    static const char *const kinds[] = {".lto_priv.", ".llvm.", ".__uniq."};
    const char *suffix = symbol + plain_length;
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (text_starts_with(suffix, kinds[i]))
            return xstrndup(suffix + 1,
                            strlen(kinds[i]) - 1 + strcspn(suffix + strlen(kinds[i]), "."));
    return NULL;
}

static bool is_rival_of_renamed(const struct elf_definition *other, const char *plain,
                                const char *suffix)
{
    AUTO_FREE char *its = link_time_suffix(other->symbol.name, strlen(plain));
    return its ? strcmp(its, suffix) != 0 : !strcmp(other->symbol.name, plain);
}

/* The mangling marks a static function with an L before the length of its name. */
static bool may_be_shared_by_files(const char *plain)
{
    if (!symbol_is_mangled(plain) || strstr(plain, "_GLOBAL__N_"))
        return false;
    AUTO_FREE char *name = demangle(plain);
    const char *last = unqualified_name(name);
    AUTO_FREE char *marked = xformat("L%zu%s", strlen(last), last);
    return !strstr(plain, marked) && !text_starts_with(plain, "_ZL") &&
           !text_starts_with(plain, "_ZZL");
}

/* The file of a static function. A copy is always local, even that of a public function, so it
 * belongs to a file only if the function that it was made from does. */
static char *file_of_static(const struct elf_definition *own,
                            const struct elf_definitions *namesakes, const char *plain)
{
    bool has_static = false, has_public = may_be_shared_by_files(plain);
    AUTO(map_free) struct map units = {0};
    size_t earlier = 0;
    vector_for_each (other, namesakes) {
        bool is_original = !strcmp(other->symbol.name, plain);
        has_static |= is_original && other->file && other->unit == own->unit;
        has_public |= is_original && !other->file;
        if (other->file && !strcmp(other->file, own->file) &&
            !map_insert(&units, other->unit)->value++)
            earlier += other->unit < own->unit;
    }
    if (!has_static && has_public)
        return NULL;
    return units.count > 1 ? xformat("%s #%zu", own->file, earlier + 1) : xstrdup(own->file);
}

static char *instance_of_symbol(struct elf_module *module, const struct elf_symbol *symbol)
{
    if (symbol_is_rust(symbol->name))
        return rust_symbol_hash(symbol->name);
    AUTO(vector_free) struct elf_definitions here = {0}, namesakes = {0};
    elf_definitions_at(module, symbol->range.start, &here);
    const struct elf_definition *own = NULL;
    vector_for_each (definition, &here)
        if (definition->symbol.name == symbol->name)
            own = definition;
    if (!own || !own->is_local)
        return NULL;
    AUTO_FREE char *plain = symbol_without_copy_suffixes(symbol->name);
    list_namesakes(module, plain, &namesakes);
    AUTO_FREE char *suffix = link_time_suffix(symbol->name, strlen(plain));
    vector_for_each (other, &namesakes)
        if (suffix && is_rival_of_renamed(other, plain, suffix))
            return TAKE(suffix);
    return own->file && !suffix ? file_of_static(own, &namesakes, plain) : NULL;
}

struct function_identity identity_of_symbol(struct identities *identities,
                                            const struct elf_symbol *symbol)
{
    struct map_entry *entry = string_map_insert(
        &identities->of_symbols, NUMBERS_KEY((uintptr_t)symbol->name, symbol->range.start));
    if (!entry->pointer) {
        struct function_identity identity = {
            .name = identities_own(identities, demangle(symbol->name)),
            .signature = identities_own(identities, demangle_signature(symbol->name)),
            .instance = identities_own(identities, instance_of_symbol(identities->module, symbol))};
        entry->pointer = xmemdup(&identity, sizeof identity);
    }
    return *(struct function_identity *)entry->pointer;
}
