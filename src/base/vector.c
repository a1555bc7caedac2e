#include "base/vector.h"

#include <string.h>

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = GREATER(GREATER(wanted, *capacity * 2), 8);
    return xrealloc(items, *capacity, item_size);
}

void vector_free(void *vector)
{
    struct VECTOR(void) any;
    memcpy(&any, vector, sizeof any);
    free(any.items);
    memset(vector, 0, sizeof any);
}

void strings_free(struct strings *strings)
{
    vector_for_each (text, strings)
        free(*text);
    vector_free(strings);
}
