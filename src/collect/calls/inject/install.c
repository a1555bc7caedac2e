#include "collect/calls/inject/install.h"

#include "collect/calls/inject/allowance.h"
#include "source/stop/routine.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#define PAGE UINT64_C(4096)
#define REACH UINT64_C(0x7ff00000)
#define LOWEST UINT64_C(0x100000) /* so that wild pointers near 0 still fault */
#define HIGHEST UINT64_C(0x7ff000000000)

uint64_t install_size(const struct counted_file *file)
{
    return (file->size + ROUTINE_SIZE + PAGE - 1) & ~(PAGE - 1);
}

/* Closest below the file, or else as far above it as jumps reach, since the heap grows upward. */
static uint64_t find_room(const struct mapped_ranges *maps, struct address_range file,
                          uint64_t size)
{
    uint64_t low = GREATER(LOWEST, file.end - LESSER(file.end, REACH));
    uint64_t high = LESSER(HIGHEST, file.start + REACH) & ~(PAGE - 1), below = 0, above = 0;
    for (size_t i = 0; i < maps->count; i++) {
        uint64_t start = GREATER(low, i ? maps->items[i - 1].end : 0);
        bool is_below = maps->items[i].start <= file.start;
        uint64_t end = is_below ? maps->items[i].start : LESSER(high, maps->items[i].start);
        if (end >= start + size)
            *(is_below ? &below : &above) = end - size;
    }
    return below ? below : above;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct address_range *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static uint64_t map_room(struct remote *remote, struct mapped_ranges *maps,
                         struct address_range file, uint64_t size)
{
    /* Another thread may take the room first. */
    for (int attempt = 0; attempt < 8; attempt++) {
        uint64_t address = find_room(maps, file, size);
        if (!address)
            return 0;
        vector_push(maps, (struct address_range){address, address + size});
        vector_sort(maps, compare_ranges);
        uint64_t flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
        if (remote_system_call(remote, SYS_mmap,
                               (uint64_t[6]){address, size, PROT_READ | PROT_EXEC, flags,
                                             UINT64_MAX}) == (int64_t)address)
            return address;
    }
    return 0;
}

/* Patches on neighbouring pages. They need no other patch, and share no page with one. */
struct patch_run {
    const struct code_patch *first, *end;
    struct address_range range; /* the file's own addresses */
};

static bool next_run(const struct code_patches *patches, struct patch_run *run)
{
    const struct code_patch *stop = patches->items + patches->count;
    run->first = run->end = run->end ? run->end : patches->items;
    if (run->first == stop)
        return false;
    run->range.start = run->first->address;
    do {
        run->range.end = run->end->address + run->end->size;
        run->end++;
    } while (run->end < stop && run->end->address / PAGE <= (run->range.end - 1) / PAGE + 1);
    return true;
}

static uint8_t *read_run(const struct remote *remote, const struct patch_run *run, uint64_t bias,
                         struct buffer *code)
{
    size_t size = run->range.end - run->range.start;
    uint8_t *bytes = buffer_reserve(code, size);
    return remote_read(remote, bias + run->range.start, bytes, size) ? bytes : NULL;
}

static bool is_as_in_file(const struct remote *remote, const struct counted_file *file,
                          uint64_t bias, const struct code_patches *patches)
{
    AUTO(buffer_free) struct buffer code = {0};
    for (struct patch_run run = {0}; next_run(patches, &run);) {
        const uint8_t *bytes = read_run(remote, &run, bias, &code);
        if (!bytes)
            return false;
        for (const struct code_patch *patch = run.first; patch < run.end; patch++)
            if (memcmp(bytes + (patch->address - run.range.start),
                       elf_bytes_at(file->plan.elf, patch->address).at, patch->size) != 0)
                return false;
    }
    return true;
}

/* SIGKILL can end a write at any page's edge, even inside an instruction. The routine that undoes
 * it runs behind the trampolines, since its usual place may be on one of these pages. */
static bool write_patches(const struct remote *remote, const struct counted_file *file,
                          const struct placement *placement, const struct code_patches *patches)
{
    AUTO(buffer_free) struct buffer code = {0};
    uint64_t room = placement->address + install_size(file) - ROUTINE_SIZE;
    for (struct patch_run run = {0}; next_run(patches, &run);) {
        uint8_t *bytes = read_run(remote, &run, placement->bias, &code);
        if (!bytes)
            return false;
        for (const struct code_patch *patch = run.first; patch < run.end; patch++)
            memcpy(bytes + (patch->address - run.range.start), patch->bytes, patch->size);
        uint64_t start = placement->bias + run.range.start, size = run.range.end - run.range.start;
        struct call undo = {SYS_madvise, {start & ~(PAGE - 1), start % PAGE + size, MADV_DONTNEED}};
        if (!remote_write_or_undo(remote, start, bytes, size, &undo, room))
            return false;
    }
    return true;
}

static bool is_patched(const struct remote *remote, uint64_t bias,
                       const struct code_patches *patches)
{
    const struct code_patch *ends[] = {patches->items, vector_last(patches)};
    for (size_t i = 0; i < LENGTH(ends); i++) {
        uint8_t opcode;
        if (!remote_read(remote, bias + ends[i]->address, &opcode, 1) ||
            opcode != ends[i]->bytes[0])
            return false;
    }
    return true;
}

enum install_outcome install_patches(struct remote *remote, struct counted_file *file,
                                     struct mapped_ranges *maps, uint64_t in_use,
                                     struct placement *placement, const char **reason)
{
    AUTO(vector_free) struct code_patches patches = {0};
    trampolines_list_patches(&file->plan, placement, &patches);
    if (!patches.count)
        return INSTALL_DONE;
    *reason = "its code in memory is not that of its file";
    if (!is_as_in_file(remote, file, placement->bias, &patches))
        return is_patched(remote, placement->bias, &patches) ? INSTALL_NEEDLESS : INSTALL_FAILED;
    *reason = "the program's seccomp filter may forbid patching";
    if (thread_is_sandboxed(remote->tid))
        return INSTALL_FAILED;
    *reason = "its trampolines would take too much of the program's `ulimit -v`";
    if (in_use + install_size(file) > allowance_for_trampolines(remote->tid))
        return INSTALL_FAILED;

    struct address_range extent = elf_extent(file->plan.elf);
    extent = (struct address_range){extent.start + placement->bias, extent.end + placement->bias};
    placement->address = map_room(remote, maps, extent, install_size(file));
    AUTO(buffer_free) struct buffer code = {0};
    *reason = "no memory could be mapped near its code";
    if (!placement->address || !trampolines_write(&file->plan, placement, &code))
        return INSTALL_FAILED;
    patches.count = 0;
    trampolines_list_patches(&file->plan, placement, &patches);
    *reason = "the kernel does not let a tracer write to code";
    return remote_write(remote, placement->address, code.data, code.size) &&
                   write_patches(remote, file, placement, &patches)
               ? INSTALL_DONE
               : INSTALL_FAILED;
}

void install_remove(struct remote *remote, const struct counted_file *file, uint64_t address)
{
    if (!thread_is_sandboxed(remote->tid))
        remote_system_call(remote, SYS_munmap, (uint64_t[6]){address, install_size(file)});
}
