/* Reaches the files and memory of a running process, which may have a root folder of its own. */
#pragma once

#include "base/string_map.h"
#include "process/modules.h"
#include "process/procfs.h"

/* What /proc appends to the path of a file that was removed, and to a memfd's. */
#define DELETED " (deleted)"

/* The root folders of other mount namespaces, held open so that they outlast their processes. A
 * zeroed one is empty. */
struct foreign_roots {
    struct string_map descriptors;
};

/* A path to the process's root folder; "" when that is ours or unknown. The caller frees it. */
char *foreign_root_of(struct foreign_roots *roots, uint32_t pid);
void foreign_roots_free(struct foreign_roots *roots);

/* A thread through which /proc shows the process, whose first thread may have exited. */
uint32_t process_living_thread(uint32_t pid);

/* A process's mappings at this moment; none when it has gone. */
struct process_maps {
    uint32_t tid; /* a living thread */
    char *text;
    struct VECTOR(struct maps_line) lines;
};

void process_maps_read(struct process_maps *maps, uint32_t pid);
void process_maps_free(struct process_maps *maps);

/* Appends the links in /proc/TID/fd to removed files that had this path. */
void process_find_descriptors(uint32_t tid, const char *path, struct strings *links);
/* The file that had `path` and is still mapped as `map` says, rebuilt from memory, or NULL. */
struct elf_module *process_rebuild_file(uint32_t pid, const char *path,
                                        const struct map_event *map);

/* The kernel's PAGE_IS_PRESENT and PAGE_IS_HUGE. */
enum page_category {
    CATEGORY_PRESENT = 1 << 3,
    CATEGORY_HUGE = 1 << 6,
};

/* Asks an open /proc/PID/pagemap for the first such page. Returns 1 if there is one, 0 if not, and
 * -1 where the kernel cannot tell, as before Linux 6.7. */
int pagemap_find(int pagemap, enum page_category category, struct address_range range,
                 uint64_t *page);

/* The number of bytes that could be copied. */
size_t process_read(uint32_t pid, uint64_t address, void *bytes, size_t size);
/* Before Linux 6.7 this is whether the machine gives huge pages to all who can use them. */
bool process_has_huge_page(uint32_t pid, uint64_t address);
/* An entry of the auxiliary vector that the kernel gave its program, such as AT_ENTRY, or 0. */
uint64_t process_auxiliary(uint32_t tid, enum machine machine, uint64_t wanted);
/* NULL when the process has gone. */
struct elf_module *process_vdso(uint32_t pid, const struct map_event *map);
/* Fills in where the process would list its generated code, and who may have written that. */
void process_locate_jit_map(struct foreign_roots *roots, uint32_t pid,
                            struct loaded_module *module);
