/* Where a module's sections are loaded. */
#pragma once

#include "elf/module.h"

/* Empty if there is no such section. */
struct address_range elf_section_range(const struct elf_module *module, const char *name);
