/* The names and source files of DWARF entries, each worked out once. A zeroed one is empty, and
 * its texts live as long as it does. */
#pragma once

#include "base/map.h"
#include "symbols/symbolizer.h"

struct declarations {
    struct map names, paths, children; /* each by a place in libdw's memory */
};

void declarations_free(struct declarations *declarations);

/* With its namespaces, classes and modules, or NULL. `language` is that of the unit. */
const char *declared_name(struct declarations *declarations, Dwarf_Die *function, int language);
/* The file that an attribute such as DW_AT_call_file gives, or NULL. */
const char *declared_file(struct declarations *declarations, Dwarf_Die *die, unsigned attribute);
/* 0 when it is absent. */
uint32_t declared_number(Dwarf_Die *die, unsigned attribute);
/* The full path of a name from a unit's line table. Passes NULL through. */
const char *source_path(struct declarations *declarations, Dwarf_Die *unit, const char *name);

bool language_is_fortran(int language);
