/* Divides the time of a script by its stacks alone. The model of the machine and the habits would
 * describe the interpreter, which the script's author cannot edit. */
#pragma once

#include "analysis/causes/findings.h"

/* By stack: interpreting, native, garbage or import; CAUSE_UNKNOWN for one that is no script's.
 * NULL for a profile without scripts. The caller frees it. */
enum cause *script_causes_find(const struct store *store);

/* The module of the native library that runs at the end of a stack, or 0. */
module_id native_library_of(const struct store *store, stack_id stack);
