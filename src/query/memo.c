#include "query/memo.h"

#include "base/string_map.h"

static bool is_enabled;
static struct string_map values;

void memo_enable(void)
{
    is_enabled = true;
}

void **memo_place(const struct store *store, const char *name, uint64_t variant)
{
    /* --metric critical adds samples. */
    struct string_key key = TEXT_KEY(name, (uintptr_t)store, sample_end(store), variant);
    return is_enabled ? &string_map_insert(&values, key)->pointer : NULL;
}
