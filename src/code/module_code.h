/* Reads and decodes the machine code of the functions in an ELF file. */
#pragma once

#include "base/map.h"
#include "code/routine.h"
#include "symbols/symbolizer.h"

/* Set `elf` and `symbolizer`, which are borrowed. The module's decoder must be prepared. */
struct module_code {
    struct elf_module *elf;
    struct symbolizer *symbolizer;
    struct map returns; /* whether a callee ever returns, by its address */
};

void module_code_free(struct module_code *code);

/* Fills a zeroed routine with the function that holds an address. False where none does. */
bool module_code_read(struct module_code *code, uint64_t address, struct routine *routine);

/* The name of the function or variable at an address, or NULL. The caller frees it. */
char *module_code_label(struct module_code *code, uint64_t address);
