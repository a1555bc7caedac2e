/* The functions through which a program reaches jemalloc, tcmalloc or mimalloc. */
#pragma once

#include "detour.h"

#include <link.h>

enum {
    MOST_ENTRY_POINTS = 160
};

struct entry_points {
    struct detour items[MOST_ENTRY_POINTS];
    size_t count;
    bool is_known; /* the module holds one of the three */
    bool is_mimalloc, has_free;
    bool has_malloc;   /* by that very name, so that the loader may choose it */
    uintptr_t any_new; /* its malloc() or mallocx(), or 0 */
};

/* Reads the symbol tables of a loaded module from its file. */
void entry_points_find(const struct dl_phdr_info *module, struct entry_points *found);
