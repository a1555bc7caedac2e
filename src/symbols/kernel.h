/* The functions of the running kernel, from /proc/kallsyms. */
#pragma once

#include "base/buffer.h"
#include "base/string_map.h"
#include "base/vector.h"

#define KERNEL_SYMBOLS_PATH "/proc/kallsyms"

struct kernel_symbol {
    uint64_t address;
    uint32_t name;   /* an offset in `names`, or 0 where code ends */
    uint32_t module; /* a number for each loaded module; 0 for the kernel itself */
};

/* Set `path`, and zero the rest. The kernel takes long to list its symbols, so the list is read
 * only as far as the addresses that are asked about. */
struct kernel_symbols {
    const char *path;
    FILE *list;
    char list_buffer[4096]; /* /proc asks for a quarter of what it can give in one read */
    bool finished;
    struct VECTOR(struct kernel_symbol) symbols;
    struct buffer names;
    struct string_map module_numbers;
};

/* NULL where there is no function. Valid until the next call. */
const char *kernel_function_at(struct kernel_symbols *kernel, uint64_t address);
void kernel_symbols_free(struct kernel_symbols *kernel);

/* Where the kernel's code begins, or 0 when this user may not see addresses. */
uint64_t kernel_text_start(const char *path);
/* Differs for each start of the machine, as the kernel's addresses do. The caller frees it. */
char *kernel_boot_id(void);
