/* A stable sort, so that equal rows keep the order that glibc's merge sort leaves them in. */
#include "base/memory.h"

#include <string.h>

struct merge_sort {
    size_t size;
    int (*compare)(const void *, const void *, void *);
    void *context;
    char *spare;
};

static inline void copy_item(char *to, const char *from, size_t size)
{
    if (size % sizeof(uint32_t))
        memcpy(to, from, size);
    else
        for (size_t at = 0; at < size; at += sizeof(uint32_t))
            memcpy(to + at, from + at, sizeof(uint32_t));
}

static void merge_sort(const struct merge_sort *sort, char *items, size_t count)
{
    if (count < 2)
        return;
    size_t size = sort->size;
    char *right = items + count / 2 * size, *end = items + count * size;
    merge_sort(sort, items, count / 2);
    merge_sort(sort, right, count - count / 2);
    if (sort->compare(right - size, right, sort->context) <= 0)
        return;
    char *left = memcpy(sort->spare, items, count / 2 * size), *left_end = left + count / 2 * size;
    for (; left < left_end; items += size) {
        char **next =
            right == end || sort->compare(left, right, sort->context) <= 0 ? &left : &right;
        copy_item(items, *next, size);
        *next += size;
    }
}

/* The parameters have the C library's names. */
void qsort_r(void *base, size_t nmemb, size_t size,
             int (*compar)(const void *, const void *, void *), void *arg)
{
    AUTO_FREE char *spare = xrealloc(NULL, nmemb / 2, size);
    merge_sort(&(struct merge_sort){size, compar, arg, spare}, base, nmemb);
}

typedef int plain_comparison(const void *, const void *);

static int compare_plainly(const void *one, const void *other, void *compar)
{
    return (*(plain_comparison **)compar)(one, other);
}

void qsort(void *base, size_t nmemb, size_t size, plain_comparison *compar)
{
    qsort_r(base, nmemb, size, compare_plainly, &compar);
}
