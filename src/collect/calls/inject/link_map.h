/* Follows the loader's list of libraries in a stopped process, as a debugger does. That tells what
 * one dlopen() added, where reading all mappings each time would take ever longer. */
#pragma once

#include "collect/calls/inject/remote.h"

/* A zeroed one is ready. Both are addresses in the process, or 0. */
struct link_map_cursor {
    uint64_t debug; /* its struct r_debug */
    uint64_t last;  /* the last entry that was seen */
};

enum link_map_change {
    LIBRARIES_UNKNOWN, /* some may go, or have gone */
    LIBRARIES_COMING,
    LIBRARIES_ADDED,
};

/* For a thread in the loader's hook. With LIBRARIES_ADDED, `highest` lies in the highest of them.
 */
enum link_map_change link_map_look(struct link_map_cursor *cursor, const struct remote *remote,
                                   uint64_t *highest);
