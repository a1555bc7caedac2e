/* A module's DWARF, indexed by address as far as it is asked about. It belongs to one thread. */
#pragma once

#include "base/map.h"
#include "elf/debug/dwarf_file.h"
#include "symbols/dwarf/spans.h"
#include "symbols/symbolizer.h"

struct debug_info {
    struct elf_module *module;
    struct dwarf_file file, supplement;
    struct die_spans units;
    struct map indexes; /* of what lies directly inside an entry, by the entry's place in memory */
    struct strings warnings;
    bool lacks_split_unit;
};

/* Leaves file.dwarf NULL where there is none. */
void debug_info_open(struct debug_info *info, struct elf_module *module);
void debug_info_close(struct debug_info *info);

/* The unit that holds the line table for an address. */
bool debug_info_unit(struct debug_info *info, uint64_t address, Dwarf_Die *unit);
/* Appends the unit (the split one, where there is one) and then, outermost first, any function,
 * inlined calls and lexical blocks that hold the address. */
void debug_info_scopes(struct debug_info *info, Dwarf_Die *unit, uint64_t address,
                       struct dwarf_scopes *scopes);
/* Appends the functions that start at an address. There are several where gold has folded them. */
void debug_info_functions_starting(struct debug_info *info, uint64_t address,
                                   struct dwarf_scopes *functions);
/* Appends every unit; the split one, where there is one. */
void debug_info_list_units(struct debug_info *info, struct dwarf_scopes *units);

/* The first row of a unit's line table that lies at an address and does not end a sequence. */
Dwarf_Line *line_row_at(Dwarf_Die *unit, uint64_t address);
/* More than one means that the rows of several functions lie over each other. */
size_t line_sequences_ending(Dwarf_Die *unit, uint64_t address);
