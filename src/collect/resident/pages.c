#include "collect/resident/pages.h"

#include "base/hash.h"
#include "base/text/lines.h"
#include "process/live_files.h"
#include "process/procfs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_OF_FILE (UINT64_C(1) << 61)
#define PAGE_EXCLUSIVE (UINT64_C(1) << 56)

enum {
    PAGES_A_READ = 2048,
    MOST_ABSENT_PAGES = 4 << 20, /* in a row, where the kernel cannot skip them */
    LARGEST_GUARD = 64 << 10,
    ARENA_ALIGNMENT = 4 << 20,
};

struct page_scan {
    const struct resident_reading *process;
    struct map *seen;
    struct page_runs *runs;
    size_t first_run;
    int pagemap;
    uint64_t page_size;
    uint64_t exclusive_bytes, doubtful_bytes; /* of anonymous pages */
};

static bool is_shared_memory(const char *path)
{
    static const char *const starts[] = {
        "/dev/shm/", "/dev/zero", "/memfd:", "/SYSV", "[anon_shmem", "/anon_hugepage"};
    for (size_t i = 0; i < LENGTH(starts); i++)
        if (text_starts_with(path, starts[i]))
            return true;
    return false;
}

/* A thread's stack lies just above a guard. So may an allocator's arena, but that is aligned. */
static bool is_thread_stack(const struct map_event *map, const struct maps_line *below)
{
    return !below->readable && !below->map.inode && below->map.end == map->start &&
           below->map.end - below->map.start <= LARGEST_GUARD && map->start % ARENA_ALIGNMENT;
}

static enum page_kind kind_of_mapping(const struct maps_line *line, const struct maps_line *below)
{
    const char *path = line->map.path;
    if (text_starts_with(path, "/memfd:dwell-agent"))
        return PAGES_AGENT;
    if (line->shared)
        return is_shared_memory(path) ? PAGES_SHARED : PAGES_FILE;
    if (!strcmp(path, "[heap]"))
        return PAGES_BREAK;
    if (!strcmp(path, "[stack]"))
        return PAGES_STACK;
    if (*path && !text_starts_with(path, "[anon:") && !text_starts_with(path, "/dev/zero") &&
        !text_starts_with(path, "/anon_hugepage"))
        return PAGES_FILE;
    return is_thread_stack(&line->map, below) ? PAGES_STACK : PAGES_ANONYMOUS;
}

/* Only root may see where a page lies. So a page of a file is known by its offset, and one that is
 * shared since a fork by its address. */
static bool was_seen(struct map *seen, uint64_t owner, uint64_t number)
{
    struct map_entry *group = map_insert(seen, hash_mix(owner, number / 64));
    bool was = group->value >> number % 64 & 1;
    group->value |= UINT64_C(1) << number % 64;
    return was;
}

static void add_page(struct page_scan *scan, const struct map_event *map, enum page_kind kind,
                     uint64_t address, uint64_t entry)
{
    bool is_exclusive = entry & PAGE_EXCLUSIVE;
    if (kind == PAGES_FILE && !(entry & PAGE_OF_FILE))
        kind = PAGES_VARIABLES;
    bool is_anonymous = kind < PAGES_FILE;
    if (is_anonymous && entry & PAGE_OF_FILE)
        return; /* the huge zero page */
    struct page_run page = {address, address + scan->page_size, is_exclusive || !is_anonymous, kind,
                            .is_repeated = false};
    if (is_anonymous)
        *(is_exclusive ? &scan->exclusive_bytes : &scan->doubtful_bytes) += scan->page_size;
    if (scan->seen && !is_exclusive)
        page.is_repeated =
            is_anonymous ? was_seen(scan->seen, hash_mix(0, scan->process->family),
                                    address / scan->page_size)
                         : was_seen(scan->seen, hash_mix(hash_mix(1, map->device), map->inode),
                                    (address - map->start + map->offset) / scan->page_size);
    struct page_run *last = scan->runs->count > scan->first_run ? vector_last(scan->runs) : NULL;
    if (last && last->end == address && last->kind == kind && last->share == page.share &&
        last->is_repeated == page.is_repeated)
        last->end = page.end;
    else
        vector_push(scan->runs, page);
}

/* The next page that may be present. */
static uint64_t skip_absent(const struct page_scan *scan, uint64_t start, uint64_t end)
{
    uint64_t page;
    int found =
        pagemap_find(scan->pagemap, CATEGORY_PRESENT, (struct address_range){start, end}, &page);
    return found < 0 ? start : found ? page : end;
}

static bool scan_mapping(struct page_scan *scan, const struct map_event *map, enum page_kind kind)
{
    uint64_t entries[PAGES_A_READ], absent = 0;
    for (uint64_t at = map->start; at < map->end && absent < MOST_ABSENT_PAGES;) {
        size_t count = LESSER((map->end - at) / scan->page_size, PAGES_A_READ);
        ssize_t size = (ssize_t)(count * sizeof *entries);
        if (pread(scan->pagemap, entries, (size_t)size,
                  (off_t)(at / scan->page_size * sizeof *entries)) != size)
            return false;
        for (size_t i = 0; i < count; i++, at += scan->page_size) {
            absent = entries[i] & PAGE_PRESENT ? 0 : absent + 1;
            if (!absent)
                add_page(scan, map, kind, at, entries[i]);
        }
        if (absent >= PAGES_A_READ / 2 && at < map->end)
            at = skip_absent(scan, at, map->end);
    }
    return true;
}

/* The kernel's count of anonymous pages leaves the zero page out. */
static void settle_doubts(const struct page_scan *scan)
{
    uint64_t counted = scan->process->anonymous;
    uint64_t rest = counted - LESSER(counted, scan->exclusive_bytes);
    float share = rest < scan->doubtful_bytes ? (float)rest / (float)scan->doubtful_bytes : 1;
    for (size_t i = scan->first_run; i < scan->runs->count; i++)
        if (scan->runs->items[i].share == 0)
            scan->runs->items[i].share = share;
}

bool pages_scan(const struct resident_reading *process, struct map *seen, struct page_runs *runs)
{
    AUTO_FREE char *path = xformat("/proc/%u/pagemap", process->tid);
    AUTO_CLOSE int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *maps = pagemap < 0 ? NULL : procfs_read_maps(process->pid, process->tid);
    if (!maps)
        return false;
    struct page_scan scan = {process,     seen,    runs,
                             runs->count, pagemap, .page_size = (uint64_t)getpagesize()};
    struct maps_line below = {0}, line;
    for (char *rest = maps, *text; (text = strsep(&rest, "\n"));) {
        /* The list may change between two reads of it. */
        if (!procfs_parse_maps_line(text, &line) || line.map.end <= below.map.end)
            continue;
        struct map_event unread = line.map;
        unread.start = GREATER(line.map.start, below.map.end);
        unread.offset += unread.start - line.map.start;
        if (line.readable && !text_starts_with(line.map.path, "[v") &&
            !scan_mapping(&scan, &unread, kind_of_mapping(&line, &below))) {
            runs->count = scan.first_run;
            return false;
        }
        below = line;
    }
    settle_doubts(&scan);
    return true;
}
