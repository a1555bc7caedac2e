#include "process/live_files.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "elf/rebuild.h"
#include "process/remote_read.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_ROOTS = 256,
    LARGEST_VDSO = 1 << 20,
    LARGEST_REBUILT_FILE = 1 << 30,
};

/* Two processes see the same files when they share a mount namespace and a root in it. */
static bool view_of(const char *process, struct string_key *view)
{
    struct stat root, mounts;
    AUTO_FREE char *root_path = xformat("%s/root", process);
    AUTO_FREE char *mounts_path = xformat("%s/ns/mnt", process);
    if (stat(root_path, &root) || stat(mounts_path, &mounts))
        return false;
    *view = NUMBERS_KEY(root.st_dev, root.st_ino, mounts.st_ino);
    return true;
}

char *foreign_root_of(struct foreign_roots *roots, uint32_t pid)
{
    AUTO_FREE char *process = xformat("/proc/%u", process_living_thread(pid));
    struct string_key view, own;
    if (!view_of(process, &view) ||
        (view_of("/proc/self", &own) && memcmp(view.numbers, own.numbers, sizeof own.numbers) == 0))
        return xstrdup("");
    AUTO_FREE char *path = xformat("%s/root", process);
    if (!string_map_find(&roots->descriptors, view)) {
        int descriptor =
            string_map_count(&roots->descriptors) < MAX_ROOTS ? open(path, O_PATH | O_CLOEXEC) : -1;
        if (descriptor < 0)
            return TAKE(path);
        string_map_insert(&roots->descriptors, view)->value = (uint64_t)descriptor;
    }
    return xformat("/proc/self/fd/%d", (int)string_map_value(&roots->descriptors, view));
}

void foreign_roots_free(struct foreign_roots *roots)
{
    string_map_for_each (entry, &roots->descriptors)
        close((int)entry->value);
    string_map_free(&roots->descriptors);
}

uint32_t process_living_thread(uint32_t pid)
{
    char link[32], target;
    snprintf(link, sizeof link, "/proc/%u/exe", pid);
    AUTO(vector_free) struct ids tids = {0};
    if (readlink(link, &target, 1) < 0)
        procfs_threads(pid, &tids);
    return tids.count ? tids.items[0] : pid;
}

void process_maps_read(struct process_maps *maps, uint32_t pid)
{
    *maps = (struct process_maps){.tid = process_living_thread(pid)};
    maps->text = procfs_read_maps(pid, maps->tid);
    struct maps_line parsed;
    for (char *rest = maps->text, *line; (line = strsep(&rest, "\n"));)
        if (procfs_parse_maps_line(line, &parsed))
            vector_push(&maps->lines, parsed);
}

void process_maps_free(struct process_maps *maps)
{
    vector_free(&maps->lines);
    free(maps->text);
}

size_t process_read(uint32_t pid, uint64_t address, void *bytes, size_t size)
{
    size_t got = thread_read(pid, address, bytes, size);
    return got || errno != ESRCH ? got
                                 : thread_read(process_living_thread(pid), address, bytes, size);
}

int pagemap_find(int pagemap, enum page_category category, struct address_range range,
                 uint64_t *page)
{
    /* The argument of PAGEMAP_SCAN and one range of its answer, which older headers lack. */
    uint64_t found[3] = {0};
    struct {
        uint64_t size, flags, start, end, walk_end, ranges, range_count, most_pages;
        uint64_t inverted, required, any_of, returned;
    } scan = {
        sizeof scan,      .start = range.start, .end = range.end,     .ranges = (uintptr_t)found,
        .range_count = 1, .most_pages = 1,      .required = category, .returned = category};
    int count = ioctl(pagemap, _IOWR('f', 16, scan), &scan);
    *page = found[0];
    return count;
}

bool process_has_huge_page(uint32_t pid, uint64_t address)
{
    uint64_t size = (uint64_t)getpagesize(), page = address & -size;
    AUTO_FREE char *path = xformat("/proc/%u/pagemap", pid);
    AUTO_CLOSE int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    int found =
        pagemap_find(pagemap, CATEGORY_HUGE, (struct address_range){page, page + size}, &page);
    if (found >= 0)
        return found;
    AUTO_FREE char *mode = file_read_text("/sys/kernel/mm/transparent_hugepage/enabled");
    return mode && strstr(mode, "[always]");
}

static bool names_removed(const char *shown, const char *path)
{
    return text_starts_with(shown, path) && !strcmp(shown + strlen(path), DELETED);
}

void process_find_descriptors(uint32_t tid, const char *path, struct strings *links)
{
    AUTO_FREE char *name = xformat("/proc/%u/fd", tid);
    DIR *folder = opendir(name);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char target[PATH_MAX];
        ssize_t length = readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1);
        target[GREATER(length, 0)] = '\0';
        if (names_removed(target, path))
            vector_push(links, xformat("%s/%s", name, entry->d_name));
    }
    closedir(folder);
}

static const struct map_event *find_mapping(const struct process_maps *maps, const char *path,
                                            const struct map_event *map)
{
    vector_for_each (line, &maps->lines) {
        const struct map_event *now = &line->map;
        if (now->start < map->end && map->start < now->end && now->inode &&
            now->start - now->offset == map->start - map->offset &&
            (!map->inode || now->inode == map->inode) &&
            (names_removed(now->path, path) || !strcmp(now->path, path)))
            return now;
    }
    return NULL;
}

/* Segments may share a page. The loader writes to the later ones, so the earlier have the last
 * word. Returns where the file's start is mapped, or 0 if it is no ELF file's. */
static uint64_t copy_mapped_pages(const struct process_maps *maps, const struct map_event *of,
                                  struct buffer *file)
{
    AUTO(vector_free) struct VECTOR(const struct map_event *) parts = {0};
    uint64_t size = 0;
    vector_for_each (line, &maps->lines) {
        const struct map_event *part = &line->map;
        if (line->readable && part->inode == of->inode && part->device == of->device) {
            vector_push(&parts, part);
            size = GREATER(size, part->offset + (part->end - part->start));
        }
    }
    char magic[SELFMAG];
    if (!parts.count || parts.items[0]->offset || size > LARGEST_REBUILT_FILE ||
        process_read(maps->tid, parts.items[0]->start, magic, SELFMAG) != SELFMAG ||
        memcmp(magic, ELFMAG, SELFMAG) != 0)
        return 0;
    memset(buffer_reserve(file, size), 0, size);
    file->size = size;
    for (size_t i = parts.count; i--;) {
        const struct map_event *part = parts.items[i];
        process_read(maps->tid, part->start, file->data + part->offset, part->end - part->start);
    }
    return parts.items[0]->start;
}

struct elf_module *process_rebuild_file(uint32_t pid, const char *path, const struct map_event *map)
{
    AUTO(process_maps_free) struct process_maps before = {0};
    AUTO(process_maps_free) struct process_maps after = {0};
    AUTO(buffer_free) struct buffer file = {0};
    process_maps_read(&before, pid);
    const struct map_event *found = find_mapping(&before, path, map);
    uint64_t start = found ? copy_mapped_pages(&before, found, &file) : 0;
    if (!start)
        return NULL;
    /* It may have been unloaded meanwhile. */
    process_maps_read(&after, pid);
    return find_mapping(&after, path, found) ? elf_module_rebuild(path, &file, start) : NULL;
}

uint64_t process_auxiliary(uint32_t tid, enum machine machine, uint64_t wanted)
{
    AUTO_FREE char *path = xformat("/proc/%u/auxv", tid);
    AUTO(buffer_free) struct buffer bytes = {0};
    error_free(file_read(path, SIZE_MAX, &bytes));
    size_t word = machine == MACHINE_I386 ? 4 : 8;
    struct cursor pairs = cursor_over(bytes.data, bytes.size);
    for (uint64_t type; (type = cursor_unsigned(&pairs, word)); cursor_bytes(&pairs, word))
        if (type == wanted)
            return cursor_unsigned(&pairs, word);
    return 0;
}

struct elf_module *process_vdso(uint32_t pid, const struct map_event *map)
{
    struct elf_module *vdso = NULL;
    size_t size = LESSER(map->end - map->start, LARGEST_VDSO);
    AUTO_FREE uint8_t *bytes = xmalloc(size);
    if (process_read(pid, map->start, bytes, size) == size)
        error_free(elf_module_from_memory("[vdso]", bytes, size, &vdso));
    return vdso;
}

/* 0 when it has gone. */
static uint64_t start_unix_ns(uint32_t pid)
{
    struct procfs_stat stat;
    if (!procfs_read_stat(pid, 0, &stat))
        return 0;
    uint64_t since_boot = stat.start_ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    return clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) + since_boot;
}

void process_locate_jit_map(struct foreign_roots *roots, uint32_t pid, struct loaded_module *module)
{
    AUTO_FREE char *root = foreign_root_of(roots, pid);
    module->jit_map = xformat("%s/tmp/perf-%u.map", root, procfs_innermost_id(pid));
    long owner = procfs_status_number(pid, "Uid");
    if (owner >= 0)
        module->jit_owner = (uint32_t)owner;
    uint64_t start = start_unix_ns(pid);
    if (start)
        module->jit_since_unix_ns = start;
}
