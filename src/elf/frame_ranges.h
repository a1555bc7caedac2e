/* The bounds of functions as .eh_frame gives them, which a stripped file still has. */
#pragma once

#include "elf/module.h"

/* In order of address. */
const struct address_range *elf_frame_ranges(struct elf_module *module, size_t *count);

/* The range that holds an address. Where none does, gives false and the gap that holds it. */
bool elf_frame_range_at(struct elf_module *module, uint64_t address, struct address_range *range);
