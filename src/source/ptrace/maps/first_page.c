#include "source/ptrace/maps/first_page.h"

#include "base/hash.h"
#include "source/threads/watch.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    LANES = 8,
};

static void fill_build_id(const uint8_t *page, struct map_event *map)
{
    AUTO(auto_elf_module) struct elf_module *start = NULL;
    error_free(elf_module_from_memory(map->path, page, PAGE, &start));
    const char *digits = start ? elf_module_build_id(start) : "";
    for (; *digits && map->build_id_size < sizeof map->build_id; digits += 2)
        map->build_id[map->build_id_size++] =
            (uint8_t)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
}

static uint64_t read_page(uint32_t tid, uint64_t address, uint8_t page[PAGE])
{
    if (!address || watch_read_memory(&(struct watch){.tid = tid}, address, page, PAGE) != PAGE)
        return 0;
    /* A thread stands still meanwhile, and several chains run side by side. */
    uint64_t lanes[LANES] = {0}, words[LANES];
    for (size_t at = 0; at < PAGE; at += sizeof words) {
        memcpy(words, page + at, sizeof words);
        for (size_t i = 0; i < LANES; i++)
            lanes[i] = hash_mix(lanes[i], words[i]);
    }
    return hash_bytes(lanes, sizeof lanes);
}

uint64_t first_page_hash(uint32_t tid, uint64_t address)
{
    uint8_t page[PAGE];
    return read_page(tid, address, page);
}

/* Anyone may read these links. The maps write a newline in a path as an escape, and they do not. */
static bool is_still_mapped(uint32_t tid, const struct map_event *map)
{
    AUTO_FREE char *link =
        xformat("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, map->start, map->end);
    char path[PATH_MAX] = "";
    if (readlink(link, path, sizeof path - 1) < 0)
        return errno != ENOENT || access("/proc/self/map_files", F_OK) != 0; /* as in gVisor */
    return !strcmp(path, map->path) || strchr(path, '\n');
}

uint64_t first_page_identify(uint32_t tid, uint64_t address, struct map_event *map)
{
    uint8_t page[PAGE];
    uint64_t hash = read_page(tid, address, page);
    if (!hash || !map->inode)
        return hash;
    if (!is_still_mapped(tid, map) || first_page_hash(tid, address) != hash)
        return 0;
    fill_build_id(page, map);
    return hash;
}
