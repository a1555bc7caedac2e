/* The table of functions that Go's runtime needs, which a stripped program therefore keeps. */
#pragma once

#include "elf/symbols.h"

/* Appends nothing for a module without one, or from before Go 1.18. */
void elf_list_go_functions(const struct elf_module *module, struct elf_symbols *functions);
/* How far the function has moved the stack pointer when it gets to `address`. */
bool elf_go_frame_size(const struct elf_module *module, uint64_t address, int32_t *size);
