#include "family.h"

#include "real.h"
#include "sampler.h"
#include "watchers.h"

static void free_the_long_way(void *block);

static enum malloc_duty malloc_duty;
/* The sizes from 1 to this can take malloc()'s short way. */
static size_t short_way_limit;
static void *(*unwatched_malloc)(size_t);
static void (*unwatched_free)(void *) = free_the_long_way;

void malloc_set_duty(enum malloc_duty duty)
{
    malloc_duty = duty;
    if (duty == MALLOC_WATCHES_SOME)
        malloc_set_short_way((uintptr_t)REAL(malloc), (uintptr_t)REAL(free));
}

void malloc_set_short_way(uintptr_t allocate, uintptr_t release)
{
    unwatched_malloc = (void *(*)(size_t))allocate;
    unwatched_free = (void (*)(void *))release;
    short_way_limit = LARGE_BLOCK - 1;
}

static inline bool passes_on(size_t size)
{
    return __builtin_expect(malloc_duty == MALLOC_WATCHES_SOME, 1)
               ? sampler_skips(size)
               : malloc_duty == MALLOC_PASSES_ON;
}

#define WATCH(watcher, name, a, b, c)                                                              \
    watcher((uintptr_t)(a), b, c, 0, 0, (allocator_function *)(void (*)(void))REAL(name))

#define BY_SIZE(name)                                                                              \
    EXPORT void *name(size_t size)                                                                 \
    {                                                                                              \
        return passes_on(size) ? REAL(name)(size) : (void *)WATCH(watch_malloc, name, size, 0, 0); \
    }

#define BY_ALIGNMENT(name)                                                                         \
    EXPORT void *name(size_t alignment, size_t size)                                               \
    {                                                                                              \
        return passes_on(size) ? REAL(name)(alignment, size)                                       \
                               : (void *)WATCH(watch_memalign, name, alignment, size, 0);          \
    }

BY_SIZE(valloc)
BY_SIZE(pvalloc)
BY_ALIGNMENT(memalign)
BY_ALIGNMENT(aligned_alloc)

static __attribute__((noinline)) void *malloc_the_long_way(size_t size)
{
    return passes_on(size) ? REAL(malloc)(size) : (void *)WATCH(watch_malloc, malloc, size, 0, 0);
}

/* This and free() are written so that their usual way needs no stack frame. */
EXPORT void *malloc(size_t size)
{
    if (__builtin_expect(size - 1 < short_way_limit && sampler_skips_small(size), 1))
        return unwatched_malloc(size);
    return malloc_the_long_way(size);
}

EXPORT void *calloc(size_t count, size_t size)
{
    return passes_on(count * size) ? REAL(calloc)(count, size)
                                   : (void *)WATCH(watch_calloc, calloc, count, size, 0);
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    return passes_on(size)
               ? REAL(posix_memalign)(block, alignment, size)
               : (int)WATCH(watch_posix_memalign, posix_memalign, block, alignment, size);
}

/* glibc's reallocarray() calls this. */
EXPORT void *realloc(void *block, size_t size)
{
    return malloc_duty == MALLOC_PASSES_ON || (!addresses_may_hold(block) && passes_on(size))
               ? REAL(realloc)(block, size)
               : (void *)WATCH(watch_realloc, realloc, block, size, 0);
}

static __attribute__((noinline)) void free_the_long_way(void *block)
{
    if (malloc_duty == MALLOC_PASSES_ON)
        REAL(free)(block);
    else
        WATCH(watch_free, free, block, 0, 0);
}

EXPORT void free(void *block)
{
    if (__builtin_expect(!addresses_may_hold(block), 1))
        unwatched_free(block);
    else
        free_the_long_way(block);
}
