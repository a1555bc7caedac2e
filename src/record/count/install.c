#include "record/count/install.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#define PAGE UINT64_C(4096)
#define REACH UINT64_C(0x7ff00000)
#define LOWEST UINT64_C(0x100000) /* so that wild pointers near 0 still fault */
#define HIGHEST UINT64_C(0x7ff000000000)

static uint64_t mapped_size(const struct counted_file *file)
{
    return (file->size + PAGE - 1) & ~(PAGE - 1);
}

/* Closest below the file, or else as far above it as jumps reach, since the heap grows upward. */
static uint64_t find_room(const struct process_maps *maps, struct address_range file, uint64_t size)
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

static uint64_t map_room(struct remote *remote, struct process_maps *maps,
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
        if (remote_call(remote, SYS_mmap,
                        (uint64_t[6]){address, size, PROT_READ | PROT_EXEC, flags, UINT64_MAX}) ==
            (int64_t)address)
            return address;
    }
    return 0;
}

/* Compares the code under the patches with the file's, or writes them, a few pages at a time. */
static bool visit_code(const struct remote *remote, const struct counted_file *file, uint64_t bias,
                       const struct code_patches *patches, bool writes)
{
    AUTO(buffer_free) struct buffer code = {0};
    for (size_t first = 0, end; first < patches->count; first = end) {
        const struct code_patch *all = patches->items;
        for (end = first + 1;
             end < patches->count && all[end].address - all[end - 1].address < PAGE;)
            end++;
        uint64_t start = all[first].address,
                 size = all[end - 1].address + all[end - 1].size - start;
        uint8_t *bytes = buffer_reserve(&code, size);
        if (!remote_read(remote, bias + start, bytes, size))
            return false;
        for (const struct code_patch *patch = all + first; patch < all + end; patch++) {
            uint8_t *place = bytes + (patch->address - start);
            if (writes)
                memcpy(place, patch->bytes, patch->size);
            else if (memcmp(place, elf_bytes_at(file->plan.elf, patch->address).at, patch->size) !=
                     0)
                return false;
        }
        if (writes && !remote_write(remote, bias + start, bytes, size))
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
                                     struct process_maps *maps, struct placement *placement,
                                     const char **reason)
{
    AUTO(vector_free) struct code_patches patches = {0};
    trampolines_list_patches(&file->plan, placement, &patches);
    if (!patches.count)
        return INSTALL_DONE;
    *reason = "its code in memory is not that of its file";
    if (!visit_code(remote, file, placement->bias, &patches, false))
        return is_patched(remote, placement->bias, &patches) ? INSTALL_NEEDLESS : INSTALL_FAILED;

    struct address_range extent = elf_extent(file->plan.elf);
    extent = (struct address_range){extent.start + placement->bias, extent.end + placement->bias};
    placement->address = map_room(remote, maps, extent, mapped_size(file));
    AUTO(buffer_free) struct buffer code = {0};
    *reason = "no memory could be mapped near its code";
    if (!placement->address || !trampolines_write(&file->plan, placement, &code))
        return INSTALL_FAILED;
    patches.count = 0;
    trampolines_list_patches(&file->plan, placement, &patches);
    *reason = "the kernel does not let a tracer write to code";
    return remote_write(remote, placement->address, code.data, code.size) &&
                   visit_code(remote, file, placement->bias, &patches, true)
               ? INSTALL_DONE
               : INSTALL_FAILED;
}

void install_remove(struct remote *remote, const struct counted_file *file, uint64_t address)
{
    remote_call(remote, SYS_munmap, (uint64_t[6]){address, mapped_size(file)});
}
