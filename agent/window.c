#include "window.h"

#include <sys/auxv.h>
#include <sys/mman.h>

/* From this limit on the arrays are whole, and take less than a hundredth of it. */
#define AMPLE_LIMIT (UINT64_C(16) << 30)

enum {
    SMALLEST_FRACTION = 256
};

static uint32_t items_under(const struct window *window, uint64_t limit)
{
    if (limit < AMPLE_LIMIT / SMALLEST_FRACTION)
        return window->most / SMALLEST_FRACTION;
    return limit < AMPLE_LIMIT ? (uint32_t)(window->most * limit / AMPLE_LIMIT) : window->most;
}

static size_t size_of(const struct window *window, uint32_t items)
{
    size_t page = getauxval(AT_PAGESZ);
    return (items * window->item_size + page - 1) & -page;
}

bool window_map(struct window *window, uint64_t limit, int descriptor, size_t offset)
{
    uint32_t count = items_under(window, limit);
    int flags = descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    char *items = mmap(NULL, size_of(window, count), PROT_READ | PROT_WRITE, flags, descriptor,
                       (off_t)offset);
    if (items == MAP_FAILED)
        return false;
    window->items = items;
    window->mapped = size_of(window, count);
    window->usable = count;
    return true;
}

/* This lowers `usable` and then reads `reached`; window_reach() does the reverse. So one of the two
 * always sees the other. */
void window_fit(struct window *window, uint64_t limit)
{
    uint32_t count = items_under(window, limit), usable = window->usable;
    while (count < usable && !atomic_compare_exchange_weak(&window->usable, &usable, count))
        continue;
    uint32_t reached = window->reached;
    size_t kept = size_of(window, reached > count ? reached : count), mapped = window->mapped;
    while (kept < mapped && !atomic_compare_exchange_weak(&window->mapped, &mapped, kept))
        continue;
    if (kept < mapped)
        munmap(window->items + kept, mapped - kept);
}

bool window_reach(struct window *window, uint32_t index)
{
    uint32_t reached = window->reached;
    while (reached <= index && index < window->usable &&
           !atomic_compare_exchange_weak(&window->reached, &reached, index + 1))
        continue;
    return index < window->usable;
}
