/* Reaches the files and memory of a running process, which may have a root folder of its own. */
#pragma once

#include "record/modules.h"

/* The root folders of other mount namespaces, held open so that they outlast their processes. A
 * zeroed one is empty. */
struct foreign_roots {
    struct map descriptors;
};

/* A path to the process's root folder; "" when that is ours or unknown. The caller frees it. */
char *foreign_root_of(struct foreign_roots *roots, uint32_t pid);
void foreign_roots_free(struct foreign_roots *roots);

/* The number of bytes that could be copied. */
size_t process_read(uint32_t pid, uint64_t address, void *bytes, size_t size);
/* NULL when the process has gone. */
struct elf_module *process_vdso(uint32_t pid, const struct map_event *map);
/* Fills in where the process would list its generated code, and who may have written that. */
void process_locate_jit_map(struct foreign_roots *roots, uint32_t pid,
                            struct loaded_module *module);
