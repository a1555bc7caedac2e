/* Identical code folding: a linker or a compiler leaves one copy of the code of several functions.
 * An address in that copy does not say which of them was called. Aliases, such as malloc and
 * __libc_malloc, are names of one function, and do not count. */
#pragma once

#include "symbols/identity/definitions.h"
#include "symbols/identity/eliminated.h"

struct folded_code {
    struct function_identity any; /* stands for all of them, as "first or second" */
    struct function_identities functions;
    /* Whether the line table has the rows of only the function whose entry has the address. */
    bool has_lines;
    /* The unit in which GCC turned calls of the others into calls of that function, or NULL. */
    Dwarf_CU *redirecting_unit;
};

/* Set `info` and `identities`, which are borrowed, and zero the rest. */
struct folding {
    struct debug_info *info;
    struct identities *identities;
    struct definitions definitions;
    struct eliminated_functions eliminated;
    struct map by_start;
    struct map with_candidates; /* identities, by where libdw keeps their definition */
    struct map wrappers;        /* for each unit */
};

void folding_free(struct folding *folding);
/* NULL when the symbol's code is that of one function. */
const struct folded_code *folded_code_of(struct folding *folding, const struct elf_symbol *symbol);
/* Replaces the identity of a function, inlined or not, if eliminated ones may have been folded into
 * it.
 */
void include_fold_candidates(struct folding *folding, Dwarf_Die *function, int language,
                             struct function_identity *identity);
