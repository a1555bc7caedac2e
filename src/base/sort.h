/* Sorting rows that come in order but for some, such as those of a recording that were saved late.
 */
#pragma once

#include <stddef.h>

/* As qsort_r(), and stable. Only the rows that are out of place are sorted, and then merged in. */
void sort_nearly_ordered(void *items, size_t count, size_t size,
                         int (*compare)(const void *, const void *, void *), void *context);

#define vector_sort_nearly_ordered(vector, compare, context)                                       \
    sort_nearly_ordered((vector)->items, (vector)->count, sizeof *(vector)->items, compare,        \
                        (void *)(context))
