/* Turns a module's addresses into functions, inlined calls and lines. A symbolizer belongs to one
 * thread, and several may share a module. Its texts live as long as it does. */
#pragma once

#include "elf/symbols.h"

#include <elfutils/libdw.h>

struct symbolizer;

struct source_frame {
    const char *function;             /* readable; NULL when the code has no name */
    const char *declared_file, *file; /* NULL: not known */
    uint32_t declared_line, line, column;
};

struct source_place {
    /* Never empty. The function that holds the code is first, and each later frame is inlined at
     * the line of the one before. */
    struct VECTOR(struct source_frame) frames;
    uint64_t function_start; /* the address itself where nothing shows the function's bounds */
};

struct address_ranges VECTOR(struct address_range);
struct dwarf_scopes VECTOR(Dwarf_Die);

/* Holds the module. Reads nothing yet. */
struct symbolizer *symbolizer_new(struct elf_module *module);
void symbolizer_free(struct symbolizer *symbolizer);

/* Valid until the next call. */
const struct source_place *symbolizer_place(struct symbolizer *symbolizer, uint64_t address);
/* Appends all the code of the function at an address, its entry first, then its cold parts. */
bool symbolizer_function_ranges(struct symbolizer *symbolizer, uint64_t address,
                                struct address_ranges *ranges);
/* "name" or "name+8", or NULL. The caller frees it. */
char *variable_name_at(struct elf_module *module, uint64_t address);

/* NULL without debug information. */
Dwarf *symbolizer_dwarf(struct symbolizer *symbolizer);
/* Appends the unit (the split one, where there is one), the function, and then each inlined call
 * and lexical block that holds the address, outermost first. */
bool symbolizer_scopes(struct symbolizer *symbolizer, uint64_t address,
                       struct dwarf_scopes *scopes);

/* Hands over a sentence on why names or lines are missing, or NULL when there is no new one. */
char *symbolizer_take_warning(struct symbolizer *symbolizer);
