/* Growable arrays. A zeroed vector is empty. */
#pragma once

#include "base/memory.h"

/* struct names VECTOR(char *); declares a named type, and struct VECTOR(int) list; a variable. */
#define VECTOR(type)                                                                               \
    {                                                                                              \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));

#define vector_reserve(vector, wanted)                                                             \
    ((void)((wanted) > (vector)->capacity || !(vector)->items                                      \
                ? (vector)->items = vector_grow((vector)->items, &(vector)->capacity, (wanted),    \
                                                sizeof *(vector)->items)                           \
                : NULL))

#define vector_push(vector, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                        \
        vector_reserve(vector, (vector)->count + 1);                                               \
        (vector)->items[(vector)->count++] = pushed_;                                              \
    } while (0)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

/* `item` points at each element in turn. The vector must not grow meanwhile. */
#define vector_for_each(item, vector)                                                              \
    for (__typeof__(&*(vector)->items) item = (vector)->items;                                     \
         item && item < (vector)->items + (vector)->count; item++)

#define vector_sort(vector, compare)                                                               \
    ((vector)->count > 1                                                                           \
         ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)               \
         : (void)0)

/* Frees any vector's array and leaves it empty. Fits AUTO(). */
void vector_free(void *vector);

/* A vector that owns its strings. */
struct strings VECTOR(char *);
void strings_free(struct strings *strings);

static inline int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}
