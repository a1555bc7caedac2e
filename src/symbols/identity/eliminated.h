/* When GCC folds a static function into another and then inlines or clones that one, nothing is
 * left of it but an entry without code, which does not say where it went. It can only have gone
 * into a function with parameters and variables of the same types. */
#pragma once

#include "base/map.h"
#include "symbols/symbolizer.h"

/* A zeroed one is empty. */
struct eliminated_functions {
    struct map by_unit;
};

/* For an inlined or cloned function, appends those of its unit that may have been folded into it.
 */
void list_fold_candidates(struct eliminated_functions *eliminated, Dwarf_Die *function,
                          struct dwarf_scopes *candidates);
void eliminated_functions_free(struct eliminated_functions *eliminated);
/* For a definition: GCC described it, and then neither compiled nor inlined it. */
bool has_no_code(Dwarf_Die *function);
