/* Finds the entry in DWARF that defines a symbol's function, where no address leads to it. */
#pragma once

#include "symbols/dwarf/debug_info.h"
#include "symbols/identity/identity.h"

/* A zeroed one is empty. The first look-up reads every unit. */
struct definitions {
    struct VECTOR(struct definition) by_key;
    struct string_map keys; /* numbers the names */
    bool is_read;
};

/* False when there is none, or several that nothing tells apart. */
bool definitions_find(struct definitions *definitions, struct debug_info *info,
                      struct identities *identities, const struct elf_definition *symbol,
                      struct function_identity *identity);
void definitions_free(struct definitions *definitions);
