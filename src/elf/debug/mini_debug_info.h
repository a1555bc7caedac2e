/* MiniDebugInfo: a small ELF file with the symbols that stripping removed, which Fedora and RHEL
 * leave in the section .gnu_debugdata, compressed by xz. */
#pragma once

#include "elf/module.h"

/* Leaves `file` alone when the module has none. The caller closes it. */
MUST_USE struct error *mini_debug_info_open(const struct elf_module *module,
                                            struct elf_module **file);
