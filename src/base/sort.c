#include "base/sort.h"

#include "base/memory.h"

#include <string.h>

enum {
    MOST_PASSES = 4 /* the late rows are often nearly in order among themselves */
};

typedef int comparison(const void *left, const void *right, void *context);

static void sort_late(char *items, size_t count, size_t size, comparison *compare, void *context,
                      int passes)
{
    size_t kept = 1, late_count = 0;
    while (kept < count && compare(items + kept * size, items + (kept - 1) * size, context) >= 0)
        kept++;
    if (kept >= count)
        return;
    if (!passes) {
        qsort_r(items, count, size, compare, context);
        return;
    }
    AUTO_FREE char *late = xmalloc((count - kept) * size);
    for (const char *item = items + kept * size; item < items + count * size; item += size) {
        bool is_late = compare(item, items + (kept - 1) * size, context) < 0;
        memmove(is_late ? late + late_count++ * size : items + kept++ * size, item, size);
    }
    sort_late(late, late_count, size, compare, context, passes - 1);
    while (late_count) {
        bool takes_kept =
            kept && compare(items + (kept - 1) * size, late + (late_count - 1) * size, context) > 0;
        const char *last = takes_kept ? items + --kept * size : late + --late_count * size;
        memmove(items + (kept + late_count) * size, last, size);
    }
}

void sort_nearly_ordered(void *items, size_t count, size_t size, comparison *compare, void *context)
{
    sort_late(items, count, size, compare, context, MOST_PASSES);
}
