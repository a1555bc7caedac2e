#include "collect/calls/inject/link_map.h"

#include "arch/perf_registers.h"
#include "process/live_files.h"

#include <link.h>

enum {
    MOST_ENTRIES = 1 << 16 /* of any list: the program may have written over it */
};

static uint64_t find_dynamic_section(const struct remote *remote)
{
    uint64_t headers = process_auxiliary(remote->tid, machine_native(), AT_PHDR);
    uint64_t count = process_auxiliary(remote->tid, machine_native(), AT_PHNUM), bias = 0,
             dynamic = 0;
    Elf64_Phdr header;
    for (uint64_t i = 0;
         i < count && remote_read(remote, headers + i * sizeof header, &header, sizeof header);
         i++) {
        bias = header.p_type == PT_PHDR ? headers - header.p_vaddr : bias;
        dynamic = header.p_type == PT_DYNAMIC ? header.p_vaddr : dynamic;
    }
    return dynamic ? dynamic + bias : 0;
}

static uint64_t find_debug(const struct remote *remote)
{
    uint64_t section = find_dynamic_section(remote);
    Elf64_Dyn entry;
    for (size_t i = 0; section && i < MOST_ENTRIES &&
                       remote_read(remote, section + i * sizeof entry, &entry, sizeof entry) &&
                       entry.d_tag != DT_NULL;
         i++)
        if (entry.d_tag == DT_DEBUG)
            return entry.d_un.d_ptr;
    return 0;
}

/* Returns the last entry, or 0. `highest` gets the highest dynamic section after the first entry.
 */
static uint64_t walk(const struct remote *remote, uint64_t address, uint64_t *highest)
{
    struct link_map entry;
    for (size_t i = 0; i < MOST_ENTRIES && remote_read(remote, address, &entry, sizeof entry);
         i++) {
        *highest = i ? GREATER(*highest, (uintptr_t)entry.l_ld) : 0;
        if (!entry.l_next)
            return address;
        address = (uintptr_t)entry.l_next;
    }
    return 0;
}

/* A change in another namespace, by dlmopen(), shows as none in this list. */
enum link_map_change link_map_look(struct link_map_cursor *cursor, const struct remote *remote,
                                   uint64_t *highest)
{
    struct r_debug debug;
    uint64_t known = cursor->last;
    cursor->debug = cursor->debug ? cursor->debug : find_debug(remote);
    if (!cursor->debug || !remote_read(remote, cursor->debug, &debug, sizeof debug) ||
        debug.r_state == RT_DELETE) {
        cursor->last = 0;
        return LIBRARIES_UNKNOWN;
    }
    if (debug.r_state == RT_ADD)
        return known ? LIBRARIES_COMING : LIBRARIES_UNKNOWN;
    cursor->last = walk(remote, known ? known : (uintptr_t)debug.r_map, highest);
    return known && cursor->last && cursor->last != known ? LIBRARIES_ADDED : LIBRARIES_UNKNOWN;
}
