/* Finds which of several DWARF entries holds an address. */
#pragma once

#include "symbols/symbolizer.h"

struct die_span {
    struct address_range range;
    Dwarf_Die die;
};

struct die_spans VECTOR(struct die_span);

/* Adds the entry's ranges. False when it claims none, not even one that the linker dropped. */
bool die_spans_add(struct die_spans *spans, const struct elf_module *module, Dwarf_Die *die);
void die_spans_sort(struct die_spans *spans);
/* Needs sorted spans. */
bool die_spans_find(const struct die_spans *spans, uint64_t address, Dwarf_Die *die);
/* Needs sorted spans. Appends every entry that has a range with this start. */
void die_spans_starting(const struct die_spans *spans, uint64_t start, struct dwarf_scopes *dies);

/* Declares `child`, which is each child of the entry in turn. */
#define die_for_each_child(child, parent)                                                          \
    for (Dwarf_Die child, *more_ = dwarf_child(parent, &child) ? NULL : &child; more_;             \
         more_ = dwarf_siblingof(&child, &child) ? NULL : &child)
