/* Finds the separate file that holds a stripped module's symbols and DWARF. */
#pragma once

#include "elf/module.h"

/* Says where the module stood as its process saw it, and where that process's root folder is now.
 * Debug files are sought under that root as well as under ours. Call it before any look-up. */
void elf_module_set_origin(struct elf_module *module, const char *root, const char *path);

/* The one that is installed for a build id under a root, which is "" for ours, or NULL. */
struct elf_module *elf_open_debug_file(const char *root, const char *id);
/* By build id, then by .gnu_debuglink. NULL when there is none, or the module has its own DWARF. */
struct elf_module *elf_debug_file(struct elf_module *module);
/* Takes the file at `path` when the module has no debug file and the build ids are the same. */
bool elf_offer_debug_file(struct elf_module *module, const char *path);

/* The file in which dwz left what `file` shares with others, or NULL. The caller closes it. */
struct elf_module *elf_open_supplement(struct elf_module *module, const struct elf_module *file,
                                       const char *name, const char *build_id);

/* Anyone can copy a build id, so root takes a file beside a module only from itself or from the
 * module's owner. */
bool elf_trusts_owner(const struct elf_module *module, uint32_t owner);

bool elf_has_dwarf(const struct elf_module *file);
