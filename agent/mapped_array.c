#include "mapped_array.h"

#include <sys/auxv.h>
#include <sys/mman.h>

/* From this limit on the arrays are whole, and take less than a hundredth of it. */
#define AMPLE_LIMIT (UINT64_C(16) << 30)

enum {
    SMALLEST_FRACTION = 256
};

static uint32_t items_under(const struct mapped_array *array, uint64_t limit)
{
    if (limit < AMPLE_LIMIT / SMALLEST_FRACTION)
        return array->most / SMALLEST_FRACTION;
    return limit < AMPLE_LIMIT ? (uint32_t)(array->most * limit / AMPLE_LIMIT) : array->most;
}

static size_t size_of(const struct mapped_array *array, uint32_t items)
{
    size_t page = getauxval(AT_PAGESZ);
    return (items * array->item_size + page - 1) & -page;
}

bool mapped_array_map(struct mapped_array *array, uint64_t limit, int descriptor, size_t offset)
{
    uint32_t count = items_under(array, limit);
    int flags = descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    char *items =
        mmap(NULL, size_of(array, count), PROT_READ | PROT_WRITE, flags, descriptor, (off_t)offset);
    if (items == MAP_FAILED)
        return false;
    array->items = items;
    array->mapped = size_of(array, count);
    array->usable = count;
    return true;
}

/* This lowers `usable` and then reads `reached`; mapped_array_reach() does the reverse. So one of
 * the two always sees the other. */
void mapped_array_fit(struct mapped_array *array, uint64_t limit)
{
    uint32_t count = items_under(array, limit), usable = array->usable;
    while (count < usable && !atomic_compare_exchange_weak(&array->usable, &usable, count))
        continue;
    uint32_t reached = array->reached;
    size_t kept = size_of(array, reached > count ? reached : count), mapped = array->mapped;
    while (kept < mapped && !atomic_compare_exchange_weak(&array->mapped, &mapped, kept))
        continue;
    if (kept < mapped)
        munmap(array->items + kept, mapped - kept);
}

bool mapped_array_reach(struct mapped_array *array, uint32_t index)
{
    uint32_t reached = array->reached;
    while (reached <= index && index < array->usable &&
           !atomic_compare_exchange_weak(&array->reached, &reached, index + 1))
        continue;
    return index < array->usable;
}
