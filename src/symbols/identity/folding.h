/* Identical code folding: a linker or a compiler leaves one copy of the code of several functions.
 * An address in that copy does not say which of them was called. Aliases, such as malloc and
 * __libc_malloc, are names of one function, and do not count. */
#pragma once

#include "symbols/identity/definitions.h"
#include "symbols/identity/erased.h"

struct folded_code {
    struct function_identity any; /* stands for all of them, as "first or second" */
    struct function_identities functions;
    /* Whether the line table has the rows of only the function whose entry has the address. */
    bool has_lines;
    /* The unit in which GCC turned calls of the others into calls of that function, or NULL. */
    Dwarf_CU *redirecting_unit;
};

/* Set the first two, which are borrowed. */
struct folding {
    struct debug_info *info;
    struct identities *identities;
    struct definitions definitions;
    struct erased_functions erased;
    struct map by_start;
    struct map with_twins; /* identities, by their definition's place in memory */
    struct map wrappers;   /* for each unit */
};

void folding_free(struct folding *folding);
/* NULL when the symbol's code is that of one function. */
const struct folded_code *folded_code_of(struct folding *folding, const struct elf_symbol *symbol);
/* Replaces the identity of a function, inlined or not, if erased ones may have been folded into it.
 */
void include_erased_twins(struct folding *folding, Dwarf_Die *function, int language,
                          struct function_identity *identity);
