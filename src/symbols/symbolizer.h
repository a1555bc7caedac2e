/* Turns a module's addresses into functions, inlined calls and lines. A symbolizer belongs to one
 * thread, and several may share a module. Its texts live as long as it does. */
#pragma once

#include "elf/symbols.h"

#include <elfutils/libdw.h>

struct symbolizer;

/* What tells a function from the others in its module. Whatever is not known is NULL or 0. */
struct function_identity {
    const char *name;      /* readable and short */
    const char *signature; /* the name with its parameters, or in Rust its type arguments */
    const char *file;      /* where it is declared */
    uint32_t line;
    /* What else is needed: the file of a static function without debug information, the hash of a
     * Rust symbol, or the places of the lambdas that a template was instantiated with. */
    const char *instance;
};

struct function_identities VECTOR(struct function_identity);

struct source_frame {
    struct function_identity function;
    const char *file; /* NULL: not known */
    uint32_t line, column;
};

struct source_frames VECTOR(struct source_frame);

struct source_place {
    /* Never empty. The function that holds the code is first, and each later frame is inlined at
     * the line of the one before. */
    struct source_frames frames;
    uint64_t address;
    uint64_t function_start; /* the address itself where nothing shows the function's bounds */

    /* Where functions were folded into this code: all of them, or NULL. The one frame then stands
     * for any, and `kept_frames` has the lines of the one that DWARF describes, if it can. */
    const struct function_identities *folded;
    struct source_frames kept_frames;

    /* For a call that may lead into folded code: the signature or name that it was written with. */
    const char *callee;
    size_t callee_length;
    bool calls_own_part; /* it only passes on to another copy of its own function */
};

struct address_ranges VECTOR(struct address_range);
struct dwarf_scopes VECTOR(Dwarf_Die);

/* Holds the module. Reads nothing yet. */
struct symbolizer *symbolizer_new(struct elf_module *module);
void symbolizer_free(struct symbolizer *symbolizer);

/* Valid until the next call. */
const struct source_place *symbolizer_place(struct symbolizer *symbolizer, uint64_t address);
/* The same for the last byte of a call, with what that says of its callee. */
const struct source_place *symbolizer_call_place(struct symbolizer *symbolizer, uint64_t address);
/* Appends all the code of the function at an address, its entry first, then its cold parts. */
bool symbolizer_function_ranges(struct symbolizer *symbolizer, uint64_t address,
                                struct address_ranges *ranges);
/* "name" or "name+8", or NULL. The caller frees it. */
char *variable_name_at(struct elf_module *module, uint64_t address);

/* Opens the debug information ahead of any look-up, so that its warnings can be taken. */
void symbolizer_read_debug_info(struct symbolizer *symbolizer);
/* Appends the unit (the split one, where there is one), the function, and then each inlined call
 * and lexical block that holds the address, outermost first. */
bool symbolizer_scopes(struct symbolizer *symbolizer, uint64_t address,
                       struct dwarf_scopes *scopes);

/* Hands over a sentence on why names or lines are missing, or NULL when there is no new one. */
char *symbolizer_take_warning(struct symbolizer *symbolizer);
