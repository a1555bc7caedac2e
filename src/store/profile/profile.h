/* A store that has been checked, so that its readers need not: every sample has a thread, a stack
 * and a metric; every thread has a process and a run; every location that is used has a site and a
 * function; and the enums of the core tables are in range. */
#pragma once

#include "base/error.h"
#include "store/rows.h"

struct profile {
    struct store *store;
    char *symbols, *sysroot; /* where the user said that its binaries are, or NULL */
    struct strings paths;    /* the files that it was read from */
    bool keeps_interpreter;  /* in its stacks; set this before profile_adopt() */
};

/* Takes the store over, whether or not it passes the check. */
MUST_USE struct error *profile_adopt(struct profile *profile, struct store *store);
void profile_free(struct profile *profile);
/* Fails when writing to `path` would destroy one of the profile's own files. */
MUST_USE struct error *profile_spare_file(const struct profile *profile, const char *path);

const char *function_name(const struct store *store, function_id function);
/* The last part of the path of the function's module, or NULL when it has none. */
const char *function_module_name(const struct store *store, function_id function);
bool function_is_kernel(const struct store *store, function_id function);
/* Whether the function is that marker, such as MARKER_TRUNCATED. */
bool function_is_marker(const struct store *store, function_id function, const char *marker);
/* [truncated] and [inferred] say how a stack was found. No time is spent in them. */
bool function_is_stack_mark(const struct store *store, function_id function);
