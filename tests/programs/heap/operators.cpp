// Each form of new and delete, and an allocator's own functions where MALLOCX or MI_MALLOC is set.
#include <cstdint>
#include <cstdio>
#include <new>

#define SITE extern "C" __attribute__((noinline)) void

extern "C" {
void *mallocx(std::size_t size, int flags);
void *rallocx(void *block, std::size_t size, int flags);
void sdallocx(void *block, std::size_t size, int flags);
void *mi_zalloc_aligned(std::size_t size, std::size_t alignment);
void *mi_realloc(void *block, std::size_t size);
void mi_free(void *block);
}

struct plain {
    char bytes[40];
};

struct alignas(128) aligned {
    char bytes[256];
};

static void *volatile kept;

template <class type> static type *use(type *block)
{
    kept = block;
    return static_cast<type *>(kept);
}

SITE by_failing()
{
    volatile std::size_t too_much = PTRDIFF_MAX / 2;
    try {
        use(new char[too_much]);
    } catch (const std::bad_alloc &) {
        std::puts("caught");
    }
}

SITE by_new()
{
    for (int i = 0; i < 100; i++) {
        delete use(new plain);
        delete[] use(new plain[3]);
        delete use(new (std::nothrow) plain);
        delete use(new aligned);
    }
    use(new plain);
}

SITE by_own_functions()
{
#if defined(MALLOCX)
    sdallocx(use(rallocx(use(mallocx(100, 0)), 900, 0)), 900, 0);
#elif defined(MI_MALLOC)
    mi_free(use(mi_realloc(use(mi_zalloc_aligned(100, 64)), 900)));
#endif
    use(new char[5]);
}

int main()
{
#if !defined(NEVER_FAILS)
    by_failing();
#endif
    by_new();
    by_own_functions();
}
