#include "watchers.h"

#include "sampler.h"

#include <string.h>
#include <unwind.h>

#define WATCHER(name)                                                                              \
    uintptr_t name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,                \
                   allocator_function *real)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

PER_THREAD volatile bool is_in_allocator;

/* The unwinder calls this when std::bad_alloc passes a watcher. A cleanup attribute would do the
 * same, but would load libgcc_s into every program. */
__attribute__((used)) static _Unwind_Reason_Code leave_allocator(void)
{
    is_in_allocator = false;
    return _URC_CONTINUE_UNWIND;
}

ALWAYS_INLINE WATCHER(call_allocator)
{
    __asm__ volatile(".cfi_personality 0x1b, leave_allocator" ::: "memory");
    is_in_allocator = true;
    uintptr_t result = real(a, b, c, d, e);
    is_in_allocator = false;
    return result;
}

ALWAYS_INLINE uintptr_t note(uintptr_t block, size_t size, enum agent_heap_action action)
{
    if (block && !sampler_skips(size))
        heap_note_block((void *)block, size, action, (uintptr_t)__builtin_return_address(0));
    return block;
}

#define ALLOCATION_WATCHER(name, size)                                                             \
    WATCHER(name)                                                                                  \
    {                                                                                              \
        return is_in_allocator                                                                     \
                   ? real(a, b, c, d, e)                                                           \
                   : note(call_allocator(a, b, c, d, e, real), size, ACTION_ALLOCATED);            \
    }

ALLOCATION_WATCHER(watch_malloc, a)
ALLOCATION_WATCHER(watch_calloc, (a * b))
ALLOCATION_WATCHER(watch_memalign, b)

WATCHER(watch_posix_memalign)
{
    if (is_in_allocator)
        return real(a, b, c, d, e);
    uintptr_t error = call_allocator(a, b, c, d, e, real);
    if (!(int)error)
        note((uintptr_t) * (void **)a, c, ACTION_ALLOCATED);
    return error;
}

WATCHER(watch_strdup)
{
    if (is_in_allocator)
        return real(a, b, c, d, e);
    uintptr_t copy = call_allocator(a, b, c, d, e, real);
    return note(copy, copy ? strlen((char *)copy) + 1 : 0, ACTION_ALLOCATED);
}

ALWAYS_INLINE bool note_free(uintptr_t block, enum agent_heap_action action)
{
    return __builtin_expect(addresses_may_hold((void *)block), 0) &&
           heap_note_free((void *)block, action);
}

/* With a size of 0, NULL means that the block was freed. */
#define RESIZE_WATCHER(name, size, is_empty)                                                       \
    WATCHER(name)                                                                                  \
    {                                                                                              \
        bool was_sampled = note_free(a, ACTION_REALLOCATE);                                        \
        if (is_in_allocator)                                                                       \
            return real(a, b, c, d, e);                                                            \
        uintptr_t block = call_allocator(a, b, c, d, e, real);                                     \
        if (was_sampled && !block && !(is_empty))                                                  \
            heap_note_kept((void *)a);                                                             \
        return note(block, size, a ? ACTION_REALLOCATED : ACTION_ALLOCATED);                       \
    }

RESIZE_WATCHER(watch_realloc, b, !b)
RESIZE_WATCHER(watch_reallocarray, (b * c), !b || !c)

/* A handler for failed allocations frees from within the allocator, so that is noted too. */
WATCHER(watch_free)
{
    note_free(a, ACTION_FREE);
    return real(a, b, c, d, e);
}
