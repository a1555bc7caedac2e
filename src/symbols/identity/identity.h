/* What tells a function from all others in its module, worked out once from its entry in DWARF or
 * from its symbol. All of a function's copies, inlined or cloned, get the same answer. */
#pragma once

#include "base/string_map.h"
#include "symbols/dwarf/declarations.h"

/* Set `module`, and zero the rest. The answers' texts live as long as it does. */
struct identities {
    struct elf_module *module;
    struct declarations declarations;
    struct map of_entries; /* by the entry's place in memory */
    struct string_map of_symbols;
    struct strings texts;
};

void identities_free(struct identities *identities);

/* `language` is that of the unit. */
struct function_identity identity_of_entry(struct identities *identities, Dwarf_Die *function,
                                           int language);
/* The symbol has a name. */
struct function_identity identity_of_symbol(struct identities *identities,
                                            const struct elf_symbol *symbol);
/* For qsort: by name first. */
int identities_compare(const void *left, const void *right);
/* Either may be NULL. */
bool texts_equal(const char *one, const char *other);
/* Keeps a text, or NULL, for as long as the others. */
const char *identities_own(struct identities *identities, char *text);
