/* One ELF file: a program, a library, a vdso or a debug file. Opening reads only its headers and
 * keeps no descriptor; all else is read on first use. Any thread may use a module.
 *
 * Addresses are the file's own virtual addresses. Whatever is returned lives as long as the module.
 */
#pragma once

#include "arch/registers.h"
#include "base/cursor.h"
#include "base/error.h"

struct elf_module;

struct address_range {
    uint64_t start, end;
};

static inline bool range_holds(struct address_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

/* A quick look, for going through many files. */
bool elf_has_magic(const char *path);
/* Reads no more than the section headers. */
bool elf_file_has_section(const char *path, const char *name);
/* Refuses anything but a regular file, without waiting on a pipe or opening a device. */
MUST_USE struct error *elf_module_open(const char *path, struct elf_module **module);
/* Copies the bytes. */
MUST_USE struct error *elf_module_from_memory(const char *name, const void *bytes, size_t size,
                                              struct elf_module **module);
/* Takes a reference, which needs a close of its own. */
struct elf_module *elf_module_hold(struct elf_module *module);
void elf_module_close(struct elf_module *module);
void auto_elf_module(struct elf_module **module);

struct file_identity {
    uint64_t device, inode, size, modified_ns;
    uint64_t touched_ns; /* its ctime, which no one can set back */
    uint32_t owner;
};

/* False for anything but a regular file. */
bool file_identify(const char *path, struct file_identity *identity);

const char *elf_module_path(const struct elf_module *module);
const struct file_identity *elf_module_identity(const struct elf_module *module);
/* In lower-case hexadecimal; "" when it has none. */
const char *elf_module_build_id(const struct elf_module *module);
/* Any build id in that form. The caller frees it. */
char *build_id_text(const void *id, size_t size);
enum machine elf_module_machine(const struct elf_module *module);
/* True once the file was overwritten in place. Nothing read from it may then be believed. */
bool elf_module_changed(struct elf_module *module);
/* From now on it counts as changed. */
void elf_module_distrust(struct elf_module *module);

/* What to subtract from an address in an executable mapping to get the file's own. */
bool elf_load_bias(const struct elf_module *module, struct address_range mapping,
                   uint64_t file_offset, uint64_t *bias);
bool elf_address_of_offset(const struct elf_module *module, uint64_t offset, uint64_t *address);
/* From the first loaded byte to the end of the zeroed data. */
struct address_range elf_extent(const struct elf_module *module);
bool elf_is_code(const struct elf_module *module, uint64_t address);
/* The bytes from an address to the end of its segment. Empty where the file holds none. */
struct cursor elf_bytes_at(const struct elf_module *module, uint64_t address);
/* Where the kernel starts it; 0 for a library that cannot be run. */
uint64_t elf_entry_point(const struct elf_module *module);
bool elf_has_section(const struct elf_module *module, const char *name);
