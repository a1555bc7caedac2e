/* Which pages of a process are in RAM, and in what kind of mapping.
 *
 * This reads pagemap, which holds the process's mmap lock for 2 MB at a time. smaps keeps its lock
 * for a whole mapping, however large, and does not say where in it the pages are. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "collect/resident/reading.h"

enum page_kind {
    PAGES_ANONYMOUS,
    PAGES_BREAK,
    PAGES_STACK,
    PAGES_VARIABLES, /* private copies of a file's pages, and the zeros after them */
    PAGES_FILE,
    PAGES_SHARED,
    PAGES_AGENT,
    PAGE_KIND_COUNT,
};

/* Neighbours that are alike. */
struct page_run {
    uint64_t start, end;
    /* How much of them counts. pagemap does not tell a page that is shared since a fork from the
     * zero page, which stands in for all that was only read and takes no memory. */
    float share;
    uint8_t kind;
    bool is_repeated; /* a process that was scanned before has them too */
};

struct page_runs VECTOR(struct page_run);

/* Appends the runs in order of address, or nothing if they cannot be read. `seen` gathers the pages
 * that several processes may have, and may be NULL. */
bool pages_scan(const struct resident_reading *process, struct map *seen, struct page_runs *runs);

static inline double page_run_bytes(const struct page_run *run)
{
    return (double)(run->end - run->start) * run->share;
}
