/* The names that a runtime gives its generated code in /tmp/perf-PID.map. */
#pragma once

#include "base/error.h"
#include "elf/symbols.h"

struct jit_map {
    struct elf_symbols functions; /* by address */
    struct strings names;
    uint64_t longest;
};

/* Anyone can write to /tmp, so it refuses a link, a file that belongs to someone other than `owner`
 * and root, and one that was last written before `since_unix_ns`. A missing file is an empty map.
 */
MUST_USE struct error *jit_map_read(const char *path, uint32_t owner, uint64_t since_unix_ns,
                                    struct jit_map *map);
void jit_map_parse(const void *text, size_t size, struct jit_map *map);
void jit_map_free(struct jit_map *map);

/* NULL when no function lay there, or several did in turn: the map does not say when. */
const char *jit_function_at(const struct jit_map *map, uint64_t address);
