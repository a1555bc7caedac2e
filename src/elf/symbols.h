/* A module's functions and variables, from its symbol tables and those of its debug file. */
#pragma once

#include "base/vector.h"
#include "elf/module.h"

/* One unbroken range. A function's .cold part is a symbol of its own. */
struct elf_symbol {
    struct address_range range;
    const char *name; /* not demangled; "NAME@plt" for a stub; NULL if only unwind tables show it */
};

struct elf_symbols VECTOR(struct elf_symbol);

/* Whether it is an entry of the linkage table. */
bool elf_symbol_is_stub(const struct elf_symbol *symbol);

/* False when no symbol holds the address: the nearest one is never taken instead. Among aliases
 * they choose the most public name. */
bool elf_function_at(struct elf_module *module, uint64_t address, struct elf_symbol *function);
bool elf_variable_at(struct elf_module *module, uint64_t address, struct elf_symbol *variable);
/* By the exact name in the file, which may be any of its aliases. */
bool elf_function_named(struct elf_module *module, const char *name, struct elf_symbol *function);

/* A symbol as its table gives it. */
struct elf_definition {
    struct elf_symbol symbol;
    const char *file; /* the source file of a static one, without its folder; or NULL */
    uint32_t unit;    /* tells apart the files of one name */
    bool is_local;
    bool is_weak; /* or an indirect function, whose address is that of its resolver */
};

struct elf_definitions VECTOR(struct elf_definition);

/* Appends the function symbols that start at an address, the most public first. */
void elf_definitions_at(struct elf_module *module, uint64_t start, struct elf_definitions *found);
/* Why some symbols could not be read, or NULL. */
const char *elf_symbols_problem(struct elf_module *module);

/* Linkers that can give functions of equal code one address. The GNU linker cannot. */
enum folding_linker {
    LINKER_OTHER,
    LINKER_GOLD, /* drops the local symbols of what it folds, and keeps the DWARF */
    LINKER_LLD,  /* or mold: they keep the symbols, and take the address from the DWARF */
};

enum folding_linker elf_folding_linker(struct elf_module *module);

/* Appends every function, named or not, in order of address. */
void elf_list_functions(struct elf_module *module, struct elf_symbols *functions);

/* The functions' symbols in the order of strcmp, aliases included. */
const struct elf_symbols *elf_functions_by_name(struct elf_module *module);
/* The index of the first one that does not sort before `name`. */
size_t elf_symbols_lower_bound(const struct elf_symbols *by_name, const char *name);
/* How many start at or before an address. They must be in order of address. */
size_t elf_symbols_count_up_to(const struct elf_symbols *symbols, uint64_t address);
