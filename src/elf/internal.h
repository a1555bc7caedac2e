/* The fields of struct elf_module, which other folders see only through module.h. */
#pragma once

#include "base/vector.h"
#include "elf/image.h"
#include "elf/symbols.h"

#include <gelf.h>
#include <pthread.h>

struct section {
    const char *name;
    GElf_Shdr header;
};

struct symbol_table;

struct elf_module {
    _Atomic unsigned holders;
    _Atomic bool changed;
    char *path, *build_id;
    struct file_image image;
    GElf_Ehdr header;
    enum machine machine;
    bool runnable;
    struct VECTOR(GElf_Phdr) segments; /* the loaded ones */
    struct VECTOR(struct section) sections;

    /* The lock guards the making of what follows, none of which changes once it is made. */
    pthread_mutex_t lock;
    struct strings debug_roots;
    char *original_path;
    bool debug_file_sought;
    struct elf_module *debug_file;
    struct symbol_table *symbols[2]; /* without and with the debug file */
    bool frame_ranges_read;
    struct VECTOR(struct address_range) frame_ranges;

    /* Decompressing takes long, so it has a lock of its own. */
    pthread_mutex_t dwarf_lock;
    struct file_image plain_dwarf;
};

/* A libelf handle for one thread, which the caller gives to elf_end(). */
Elf *elf_module_handle(const struct elf_module *module);
const struct section *elf_section(const struct elf_module *module, const char *name);
/* As they are in the file, so perhaps compressed. Empty for NULL. */
struct cursor elf_section_bytes(const struct elf_module *module, const struct section *section);
void symbol_table_free(struct symbol_table *table);

void auto_elf(Elf **elf);
