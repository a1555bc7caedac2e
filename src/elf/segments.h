/* A module's program headers: what the loader maps, and whether it changes the code. */
#pragma once

#include "elf/module.h"

/* The address of each loaded segment in turn, for elf_bytes_at(). False past the last. */
bool elf_segment_start(const struct elf_module *module, size_t index, uint64_t *address);
/* Whether the loader writes into its code. */
bool elf_has_text_relocations(const struct elf_module *module);
