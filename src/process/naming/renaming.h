/* Names the locations of a profile that was read from a file. */
#pragma once

#include "base/error.h"
#include "store/store.h"

/* Either may be NULL. */
struct symbol_folders {
    const char *symbols; /* holds programs or debug files under any names, at any depth */
    const char *sysroot; /* holds them at the paths that they had where they ran */
};

/* Afterwards every location has a site. Those that had none are named from the files that ran, if
 * these are still here and unchanged. Those without a name or a line are named again from the
 * folders, by build id. Fails only when a folder cannot be read. */
MUST_USE struct error *rename_locations(struct store *store, const struct symbol_folders *folders);

/* The file that ran, or NULL when no unchanged copy is found. `folders` may be NULL. The caller
 * closes it. */
struct elf_module *module_reopen(const struct store *store, row_id module,
                                 const struct symbol_folders *folders);
