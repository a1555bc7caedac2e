/* Builds stacks for the formats that give names instead of addresses. */
#pragma once

#include "store/rows.h"

enum {
    MOST_IMPORTED_FRAMES = 1 << 20,
    LONGEST_IMPORTED_NAME = 1 << 20,
};

/* `path` may be NULL. A kernel has one row, whatever the format calls it. */
module_id module_named(struct store *store, const char *path, const char *build_id);
/* Makes a marker of a name such as [truncated]. `file` may be NULL. */
function_id function_named(struct store *store, module_id module, const char *name,
                           const char *file, uint32_t line);
/* The same for a symbol, which may be mangled. */
function_id function_of_symbol(struct store *store, module_id module, const char *symbol,
                               const char *file, uint32_t line);

/* A stack that is being built. To start one, set `store` and leave the rest zero. */
struct named_stack {
    struct store *store;
    stack_id callers;
    site_id innermost; /* more may yet be inlined into it */
};

/* Add the outermost frame first. */
void named_stack_add(struct named_stack *stack, struct site site, bool is_inlined);
void named_stack_mark(struct named_stack *stack, const char *marker);
/* Gives the stack, and begins a new one. */
stack_id named_stack_finish(struct named_stack *stack);

/* The one thread of a profile that does not tell threads apart. */
thread_id only_thread(struct store *store, run_id run, const char *name);
