/* The names, scopes and source files of DWARF entries. */
#pragma once

#include "base/map.h"
#include "symbols/symbolizer.h"

/* A cache, which starts zeroed and owns the paths that are returned. */
struct declarations {
    struct map paths, children; /* each by an address in libdw's memory */
};

void declarations_free(struct declarations *declarations);

/* The entry that an inlined or cloned copy was made from. */
Dwarf_Die definition_of(Dwarf_Die die);
/* The declaration that a definition refers to. */
Dwarf_Die first_declaration(Dwarf_Die die);
/* Appends what an entry lies in, outermost first, without the unit. */
void enclosing_scopes(struct declarations *declarations, Dwarf_Die *die,
                      struct dwarf_scopes *scopes);
/* Appends the functions that a unit and its namespaces define, with code or without. */
void list_defined_functions(Dwarf_Die *unit, struct dwarf_scopes *functions);
bool is_class(Dwarf_Die *die);

/* NULL when it has none. */
const char *linkage_name(Dwarf_Die *function);
/* The name with its entry's namespaces, classes and modules before it. The caller frees it. */
char *qualified_name(struct declarations *declarations, Dwarf_Die *declaration, const char *name);
/* The same for a function, or NULL. `language` is that of the unit. */
char *declared_name(struct declarations *declarations, Dwarf_Die *function, int language);
/* The file that an attribute such as DW_AT_call_file gives, or NULL. */
const char *declared_file(struct declarations *declarations, Dwarf_Die *die, unsigned attribute);
/* 0 when it is absent. */
uint32_t declared_number(Dwarf_Die *die, unsigned attribute);
/* The full path of a name from a unit's line table. Passes NULL through. */
const char *source_path(struct declarations *declarations, Dwarf_Die *unit, const char *name);

bool language_is_fortran(int language);
bool language_is_cxx(int language);
