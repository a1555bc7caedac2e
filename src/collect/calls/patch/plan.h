/* Decides how to count the calls of an x86-64 module's functions. A plan holds the file's own
 * addresses, so it serves every process that maps the file.
 *
 * A function's entry counts a call under its return address. A tail call has none of its own, so
 * the jump is patched too, and says where it came from. Return addresses are never changed, which
 * keeps exceptions, longjmp and backtraces whole. */
#pragma once

#include "collect/calls/patch/windows.h"

enum jump_role {
    JUMP_PLAIN,
    JUMP_TAIL,
    JUMP_LOOP, /* back to its own function's entry, which is no call */
};

struct planned_function {
    uint64_t address;
    const char *refusal; /* why it is not counted, or NULL */
};

struct patch_plan {
    struct elf_module *elf;
    struct VECTOR(struct planned_function) functions;
    const char *refusal; /* why none of them is counted, or NULL */
    struct patch_windows windows;
    struct map roles;          /* by a jump's address */
    struct addresses unmarked; /* computed tail calls that could not be patched */
};

struct patch_wishes {
    /* The name is NULL for a function that has none. */
    bool (*selects)(void *context, const char *name);
    void *context;
    uint64_t loader_hook; /* the function that the loader calls when libraries change, or 0 */
};

/* Holds the module. The decoder must be prepared. */
void patch_plan_make(struct patch_plan *plan, struct elf_module *elf,
                     const struct patch_wishes *wishes);
void patch_plan_free(struct patch_plan *plan);

/* The slot that a stub of the linkage table jumps through, or 0 for any other address. */
uint64_t linkage_slot(struct elf_module *elf, uint64_t address);
/* Whether a symbol is that of a function's own code, with a suffix that begins like this. */
bool symbol_is_split_from(const char *name, const char *function, const char *suffix);
