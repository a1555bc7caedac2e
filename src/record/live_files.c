#include "record/live_files.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "source/procfs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MAX_ROOTS = 256,
    LARGEST_VDSO = 1 << 20,
    START_TIME_FIELD = 22,
};

/* Two processes see the same files when they share a mount namespace and a root in it. */
static uint64_t view_of(const char *process)
{
    struct stat root, mounts;
    AUTO_FREE char *root_path = xformat("%s/root", process);
    AUTO_FREE char *mounts_path = xformat("%s/ns/mnt", process);
    if (stat(root_path, &root) || stat(mounts_path, &mounts))
        return 0;
    return hash_mix(hash_mix(root.st_dev, root.st_ino), mounts.st_ino);
}

char *foreign_root_of(struct foreign_roots *roots, uint32_t pid)
{
    AUTO_FREE char *process = xformat("/proc/%u", pid);
    uint64_t view = view_of(process);
    if (!view || view == view_of("/proc/self"))
        return xstrdup("");
    AUTO_FREE char *path = xformat("%s/root", process);
    if (!map_find(&roots->descriptors, view)) {
        int descriptor = roots->descriptors.count < MAX_ROOTS ? open(path, O_PATH | O_CLOEXEC) : -1;
        if (descriptor < 0)
            return TAKE(path);
        map_insert(&roots->descriptors, view)->value = (uint64_t)descriptor;
    }
    return xformat("/proc/self/fd/%d", (int)map_value(&roots->descriptors, view));
}

void foreign_roots_free(struct foreign_roots *roots)
{
    map_for_each (entry, &roots->descriptors)
        close((int)entry->value);
    map_free(&roots->descriptors);
}

size_t process_read(uint32_t pid, uint64_t address, void *bytes, size_t size)
{
    struct iovec here = {bytes, size}, there = {(void *)(uintptr_t)address, size};
    ssize_t got = process_vm_readv((pid_t)pid, &here, 1, &there, 1, 0);
    return got > 0 ? (size_t)got : 0;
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
    AUTO_FREE char *status = file_read_text("/proc/%u/stat", pid);
    const char *at = status ? strrchr(status, ')') : NULL;
    for (int field = 2; at && field < START_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    if (!at)
        return 0;
    uint64_t since_boot = strtoull(at, NULL, 10) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    return clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) + since_boot;
}

/* The last number of the NSpid line. */
static uint32_t innermost_pid(uint32_t pid)
{
    AUTO_FREE char *status = file_read_text("/proc/%u/status", pid);
    char *at = status ? strstr(status, "\nNSpid:") : NULL;
    for (at = at ? at + strlen("\nNSpid:") : NULL; at && *at == '\t';)
        pid = (uint32_t)strtoul(at, &at, 10);
    return pid;
}

void process_locate_jit_map(struct foreign_roots *roots, uint32_t pid, struct loaded_module *module)
{
    AUTO_FREE char *root = foreign_root_of(roots, pid);
    module->jit_map = xformat("%s/tmp/perf-%u.map", root, innermost_pid(pid));
    long owner = procfs_status_number(pid, "Uid");
    if (owner >= 0)
        module->jit_owner = (uint32_t)owner;
    uint64_t start = start_unix_ns(pid);
    if (start)
        module->jit_since_unix_ns = start;
}
