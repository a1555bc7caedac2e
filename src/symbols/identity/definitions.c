#include "symbols/identity/definitions.h"

#include "base/search.h"
#include "base/system/file.h"
#include "symbols/demangle.h"

#include <dwarf.h>

struct definition {
    uint64_t key; /* stands for its linkage name, or its own without template arguments */
    Dwarf_Die die;
    const char *unit_name;
    int language;
};

void definitions_free(struct definitions *definitions)
{
    vector_free(&definitions->by_key);
    string_map_free(&definitions->keys);
}

static struct string_key key_of_name(const char *name)
{
    return (struct string_key){name, .length = strcspn(name, "<")};
}

static int compare_keys(const void *left, const void *right)
{
    const struct definition *a = left, *b = right;
    return COMPARE(a->key, b->key);
}

static void read_definitions(struct definitions *definitions, struct debug_info *info)
{
    AUTO(vector_free) struct dwarf_scopes units = {0};
    debug_info_list_units(info, &units);
    vector_for_each (unit, &units) {
        int language = dwarf_srclang(unit);
        AUTO(vector_free) struct dwarf_scopes functions = {0};
        if (language != DW_LANG_Mips_Assembler)
            list_defined_functions(unit, &functions);
        vector_for_each (function, &functions) {
            const char *linkage = linkage_name(function), *name = dwarf_diename(function);
            struct definition found = {0, *function, dwarf_diename(unit) ?: "", language};
            const char *keys[] = {linkage, language == DW_LANG_Rust ? NULL : name};
            for (size_t i = 0; i < LENGTH(keys); i++) {
                found.key =
                    keys[i] ? string_map_intern(&definitions->keys, key_of_name(keys[i])) : 0;
                if (keys[i])
                    vector_push(&definitions->by_key, found);
            }
        }
    }
    vector_sort(&definitions->by_key, compare_keys);
    definitions->is_read = true;
}

static struct definition *first_with_key(const struct definitions *definitions, uint64_t key)
{
    size_t first =
        PARTITION_POINT(i, definitions->by_key.count, definitions->by_key.items[i].key < key);
    return definitions->by_key.items + first;
}

/* 0 for an entry that is not the symbol's, and more for one that agrees in more. */
static int agreement(struct definition *definition, struct function_identity declared,
                     const struct elf_definition *symbol, struct function_identity named,
                     bool by_linkage)
{
    if (!by_linkage &&
        !(texts_equal(declared.name, named.name) &&
          (!linkage_name(&definition->die) || texts_equal(declared.signature, named.signature))))
        return 0;
    bool is_public = dwarf_hasattr_integrate(&definition->die, DW_AT_external);
    bool in_file =
        symbol->file ? !strcmp(symbol->file, path_base(definition->unit_name)) : is_public;
    return 1 + 2 * in_file + texts_equal(declared.signature, named.signature);
}

bool definitions_find(struct definitions *definitions, struct debug_info *info,
                      struct identities *identities, const struct elf_definition *symbol,
                      struct function_identity *identity)
{
    if (!definitions->is_read)
        read_definitions(definitions, info);
    if (!definitions->by_key.count)
        return false;
    struct function_identity named = identity_of_symbol(identities, &symbol->symbol);
    AUTO_FREE char *plain = symbol_without_copy_suffixes(symbol->symbol.name);
    const uint64_t keys[] = {
        string_map_value(&definitions->keys, key_of_name(plain)),
        string_map_value(&definitions->keys, key_of_name(unqualified_name(named.name)))};
    int best = 0;
    bool is_tied = false;
    for (size_t i = 0; i < LENGTH(keys) && !best; i++)
        for (struct definition *at = first_with_key(definitions, keys[i]);
             at <= vector_last(&definitions->by_key) && at->key == keys[i]; at++) {
            struct function_identity declared =
                identity_of_entry(identities, &at->die, at->language);
            int score = agreement(at, declared, symbol, named, !i && symbol_is_mangled(plain));
            if (score > best) {
                *identity = declared;
                is_tied = false;
            } else if (best && score == best) {
                is_tied |= identities_compare(&declared, identity) != 0;
            }
            best = GREATER(best, score);
        }
    return best && !is_tied && identity->name;
}
