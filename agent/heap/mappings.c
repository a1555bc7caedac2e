#include "mappings.h"

#include "hold.h"
#include "real.h"
#include "sampler.h"
#include "script.h"

#include <stdarg.h>

enum {
    MOST_IGNORED = 32,
    SMALLEST_PAGE = 4096,
};

uintptr_t allocators_mmap;

static bool is_watching;
static _Atomic bool has_mapped, has_reserved;
static struct {
    uintptr_t start, end;
} ignored[MOST_IGNORED];
static _Atomic unsigned ignored_count;

void mappings_start(void)
{
    is_watching = true;
}

void mappings_ignore_code(uintptr_t start, uintptr_t end)
{
    unsigned index = ignored_count < MOST_IGNORED ? ignored_count++ : MOST_IGNORED;
    if (index < MOST_IGNORED) {
        ignored[index].start = start;
        atomic_thread_fence(memory_order_release);
        ignored[index].end = end;
    }
}

/* An allocator that is linked in also maps from its constructor and its own threads. It is known
 * there by the call sites that it used when it was asked for a block. */
static bool is_allocators(const void *return_address)
{
    uintptr_t caller = (uintptr_t)return_address;
    for (size_t i = 0; i < MOST_IGNORED; i++)
        if (caller < ignored[i].end && caller >= ignored[i].start)
            return true;
    if (is_in_allocator)
        mappings_ignore_code(caller, caller + 1);
    return is_in_allocator;
}

static void send_release(uintptr_t start, size_t size, enum agent_heap_action action)
{
    /* The kernel refuses the others. */
    if (has_mapped && size && start % SMALLEST_PAGE == 0)
        heap_send(RECORD_HEAP_RELEASED, (struct agent_heap_event){start, size, .action = action});
}

static void send_mapping(uintptr_t start, size_t size, enum agent_heap_action action)
{
    heap_send_allocation((struct agent_heap_event){start, size, 1, action});
}

static void *map(__typeof__(mmap) *real, const void *caller, void *wanted, size_t size, int access,
                 int flags, int file, off_t offset)
{
    bool is_wanted = flags & MAP_ANONYMOUS && !is_allocators(caller) && sampler_is_on();
    bool was_in_allocator = is_in_allocator;
    is_in_allocator = true;
    void *start = real(wanted, size, access, flags, file, offset);
    is_in_allocator = was_in_allocator;
    if (start == MAP_FAILED)
        return start;
    /* Whatever was there is gone, by MAP_FIXED or by a call that was not seen. */
    send_release((uintptr_t)start, size, ACTION_UNMAP);
    if (!is_wanted)
        return start;
    has_mapped = true;
    if (access == PROT_NONE) {
        has_reserved = true;
        send_release((uintptr_t)start, size, ACTION_RESERVED);
    } else {
        send_mapping((uintptr_t)start, size, ACTION_MAPPED);
    }
    return start;
}

EXPORT void *mmap64(void *wanted, size_t size, int access, int flags, int file, off64_t offset)
{
    if (!is_watching)
        return REAL(mmap)(wanted, size, access, flags, file, offset);
    return map(REAL(mmap), __builtin_return_address(0), wanted, size, access, flags, file, offset);
}

/* The headers turn this name into the one above. */
EXPORT __typeof__(mmap64) short_mmap __asm__("mmap")
    __attribute__((alias("mmap64"), nothrow, leaf));

void *watch_allocators_mmap(void *wanted, size_t size, int access, int flags, int file, long offset)
{
    return map((__typeof__(mmap) *)allocators_mmap, __builtin_return_address(0), wanted, size,
               access, flags, file, offset);
}

uintptr_t watch_munmap(uintptr_t start, uintptr_t size, uintptr_t c, uintptr_t d, uintptr_t e,
                       allocator_function *real)
{
    hold_before_unmap(size);
    script_await_captures();
    send_release(start, size, ACTION_UNMAP);
    return real(start, size, c, d, e);
}

EXPORT int munmap(void *start, size_t size)
{
    hold_before_unmap(size);
    script_await_captures();
    send_release((uintptr_t)start, size, ACTION_UNMAP);
    return REAL(munmap)(start, size);
}

/* Only the recorder knows whether the old mapping was an allocation. */
uintptr_t watch_mremap(uintptr_t old, uintptr_t old_size, uintptr_t size, uintptr_t flags,
                       uintptr_t wanted, allocator_function *real)
{
    if (!has_mapped || is_in_allocator)
        return real(old, old_size, size, flags, wanted);
    send_release(old, old_size, ACTION_REMAP);
    is_in_allocator = true;
    uintptr_t start = real(old, old_size, size, flags, wanted);
    is_in_allocator = false;
    bool has_failed = start == (uintptr_t)MAP_FAILED;
    if (has_failed || flags & MREMAP_DONTUNMAP)
        send_release(old, old_size, ACTION_FAILED);
    if (!has_failed && flags & MREMAP_FIXED)
        send_release(start, size, ACTION_UNMAP);
    if (!has_failed && sampler_is_on())
        send_mapping(start, size, ACTION_REMAPPED);
    return start;
}

EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(more, void *) : NULL;
    va_end(more);
    return (void *)watch_mremap((uintptr_t)old, old_size, size, (unsigned)flags, (uintptr_t)wanted,
                                (allocator_function *)(void (*)(void))REAL(mremap));
}

/* Reserved address space becomes an allocation when it is opened. */
EXPORT int mprotect(void *start, size_t size, int access)
{
    if (!has_reserved || !(access & PROT_WRITE) || is_in_allocator)
        return REAL(mprotect)(start, size, access);
    int result = REAL(mprotect)(start, size, access);
    if (result == 0 && sampler_is_on())
        send_mapping((uintptr_t)start, size, ACTION_MADE_WRITABLE);
    return result;
}
