/* What each stub of a module's procedure linkage tables calls. */
#pragma once

#include "elf/internal.h"

struct stub {
    struct address_range range;
    const char *callee; /* or NULL, when a resolver in this module picks it */
    uint64_t resolver;
};

struct stubs VECTOR(struct stub);

void elf_list_stubs(const struct elf_module *module, struct stubs *stubs);

/* The name of a symbol of the table in section number `table`, or "". */
const char *elf_symbol_name(const struct elf_module *module, size_t table, const GElf_Sym *symbol);
