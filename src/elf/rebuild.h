/* Makes a module of the parts of a file that a process has mapped, for when the file is gone. They
 * hold the code, the unwind tables, the build id and the exported names, but no section headers. */
#pragma once

#include "base/buffer.h"
#include "elf/module.h"

/* `file` has each mapped page at its offset, and is changed. The first was mapped at `start`.
 * NULL for anything but a program or library. */
struct elf_module *elf_module_rebuild(const char *name, struct buffer *file, uint64_t start);
