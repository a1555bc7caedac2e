/* The frames of interpreted code. Each lies on the leaf's side of the evaluator's frame that runs
 * it, and each source file is a module. */
#pragma once

#include "store/rows.h"

/* Follows the script's innermost frame while its interpreter collects garbage. */
#define MARKER_GARBAGE_COLLECTION "[garbage collection]"
/* Stands for an interpreter's frames where it runs no script, as when it starts and ends. */
#define MARKER_INTERPRETER "[interpreter]"
/* Stands for a script's frames that were there, but could not be read at the time. */
#define MARKER_UNREAD_SCRIPT "[unread script]"

struct script_line {
    const char *language; /* its tag in folded stacks, such as "py" */
    enum script_role role;
    const char *file; /* a whole path, or a name that is none, such as <string> */
    const char *function;
    uint32_t function_line, line; /* 0: not known */
};

location_id location_of_script_line(struct store *store, const struct script_line *line);

bool store_has_scripts(const struct store *store);
bool function_is_script(const struct store *store, function_id function);
/* NULL for machine code. */
const char *function_language(const struct store *store, function_id function);
