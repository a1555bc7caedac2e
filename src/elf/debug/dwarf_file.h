/* A libdw handle on one file's DWARF. It belongs to one thread. */
#pragma once

#include "elf/image.h"

#include <elfutils/libdw.h>

struct dwarf_file {
    Dwarf *dwarf;
    Elf *elf;
    struct elf_module *file;
    struct file_image frames_only;
};

/* Compressed sections are decompressed once for all handles. */
MUST_USE struct error *dwarf_file_open(struct elf_module *file, struct dwarf_file *handle);
/* For unwinding: decompresses nothing but .debug_frame. False when the file has none. */
bool dwarf_file_open_frames(struct elf_module *file, struct dwarf_file *handle);
/* For .eh_frame: sets only `elf`. */
void dwarf_file_open_plain(struct elf_module *file, struct dwarf_file *handle);
void dwarf_file_close(struct dwarf_file *handle);
