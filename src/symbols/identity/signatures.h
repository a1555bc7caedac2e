/* What a mangled name would say of a C++ function that has none, read from its declaration. The
 * caller frees the results. */
#pragma once

#include "symbols/dwarf/declarations.h"

/* The name with its parameters, spelled as the demangler spells them. NULL if they are not known.
 */
char *declared_signature(struct declarations *declarations, Dwarf_Die *declaration,
                         const char *name);
/* Where the lambdas and file-local classes are declared that the function belongs to or was
 * instantiated with, or NULL. Their names alone may be equal. */
char *local_type_places(struct declarations *declarations, Dwarf_Die *declaration);
