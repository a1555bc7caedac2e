#include "query/memo.h"

#include "base/string_map.h"

static struct VECTOR(const struct store *) enabled;
static struct string_map values;

void memo_enable(const struct store *store)
{
    if (!enabled.count)
        origins_remember(store);
    vector_push(&enabled, store);
}

void **memo_place(const struct store *store, const char *name, uint64_t variant)
{
    /* The key has the number of samples, since --metric critical adds some. */
    vector_for_each (each, &enabled)
        if (*each == store)
            return &string_map_insert(&values,
                                      TEXT_KEY(name, (uintptr_t)store, sample_end(store), variant))
                        ->pointer;
    return NULL;
}
